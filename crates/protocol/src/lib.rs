//! What the softwarp command and its library say to each other.

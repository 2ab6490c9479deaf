//! `CUDA_VISIBLE_DEVICES`, and the identities that it can name.

use crate::code::{Code, Result};

/// The devices that the program sees, in its order. The list ends at the first entry that names no device.
pub fn devices(list: Option<&str>, count: u32) -> Result<Vec<u32>> {
    let Some(list) = list else { return Ok((0..count).collect()) };
    let mut visible = Vec::new();
    for device in list.split(',').map_while(|entry| named(entry.trim(), count)) {
        if visible.contains(&device) {
            return Err(Code::InvalidDevice);
        }
        visible.push(device);
    }
    if visible.is_empty() { Err(Code::NoDevice) } else { Ok(visible) }
}

/// The same in every run. The first byte tells devices apart, so that a short prefix names one.
pub fn uuid(device: u32) -> [u8; 16] {
    let mut uuid = *b"?softwarp-device";
    uuid[0] = device as u8;
    uuid
}

fn named(entry: &str, count: u32) -> Option<u32> {
    let Some(prefix) = entry.strip_prefix("GPU-") else { return entry.parse().ok().filter(|&device| device < count) };
    let prefix = prefix.replace('-', "").to_ascii_lowercase();
    let digits = |device| uuid(device).map(|byte| format!("{byte:02x}")).concat();
    let mut matching = (0..count).filter(|&device| digits(device).starts_with(&prefix));
    matching.next().filter(|_| matching.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_read_as_the_driver_reads_it() {
        assert_eq!(devices(None, 3), Ok(vec![0, 1, 2]));
        assert_eq!(devices(Some("2, 0"), 3), Ok(vec![2, 0]));
        assert_eq!(devices(Some("1,7,0"), 3), Ok(vec![1]));
        assert_eq!(devices(Some("GPU-02736f66-74"), 3), Ok(vec![2]));
        assert_eq!(devices(Some("0,0"), 3), Err(Code::InvalidDevice));
        for nothing in ["", "-1", "x", "3", "GPU-0"] {
            assert_eq!(devices(Some(nothing), 3), Err(Code::NoDevice), "{nothing}");
        }
    }
}

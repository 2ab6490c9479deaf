//! PTX text, cut into the pieces that shrinking may take away.

#[derive(Clone, Debug)]
pub enum Node {
    /// Instructions that stand or fall together. No other node uses their temporaries.
    Code(String),
    Nest(Nest),
}

/// A branch, a loop, or a stretch between two barriers.
#[derive(Clone, Debug, Default)]
pub struct Nest {
    /// Each body with the text that comes before it.
    pub bodies: Vec<(String, Vec<Node>)>,
    pub tail: String,
    /// If a body is still well defined without the rest of the nest, the text that it needs before it.
    pub alone: Option<String>,
}

/// A kernel or a function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Up to the last declaration.
    pub head: String,
    /// Registers with their first values. Each may use those before it; only those that are mentioned are printed.
    pub definitions: Vec<(String, String)>,
    pub body: Vec<Node>,
    pub tail: String,
}

impl Function {
    pub fn text(&self) -> String {
        let mut text = String::new();
        print(&self.body, &mut text);
        text += &self.tail;
        for (register, code) in self.definitions.iter().rev() {
            if text.contains(register) {
                text.insert_str(0, code);
            }
        }
        format!("{}{text}}}\n\n", self.head)
    }
}

fn print(nodes: &[Node], text: &mut String) {
    for node in nodes {
        match node {
            Node::Code(code) => *text += code,
            Node::Nest(nest) => {
                for (before, body) in &nest.bodies {
                    *text += before;
                    print(body, text);
                }
                *text += &nest.tail;
            }
        }
    }
}

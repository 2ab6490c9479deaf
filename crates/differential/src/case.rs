//! One kernel and its launch.

use std::fmt;

use softwarp_ir::Dim3;

use crate::tree::Function;

pub(crate) const INPUT_BYTES: u32 = 80 << 10;

/// A kernel named `random`. It takes the address of [`input`], the address of zeroed output, and four words.
#[derive(Clone, Debug)]
pub struct Case {
    pub(crate) setup: Setup,
    /// PTX defines the whole result, so a card must give it too. Other cases use approximate instructions, look at the
    /// bits of NaNs, divide by zero or make a stray access; softwarp's engines must still agree on them.
    pub portable: bool,
    pub(crate) declarations: String,
    /// The kernel is the last.
    pub(crate) functions: Vec<Function>,
}

/// How a kernel is launched. It is the first line of the PTX, so that the text is the whole case.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub seed: u64,
    pub grid: Dim3,
    pub block: Dim3,
    pub dynamic_shared: u32,
    pub output_bytes: u32,
    pub words: [u32; 4],
}

/// What every case reads.
pub fn input() -> Vec<u8> {
    let mix = |index: u32| index.wrapping_mul(0x9e37_79b1).wrapping_mul(index.wrapping_mul(0x85eb_ca6b) >> 13 | 1);
    (0..INPUT_BYTES / 4).flat_map(|index| mix(index).to_le_bytes()).collect()
}

impl Case {
    pub fn ptx(&self) -> String {
        let functions: String = self.functions.iter().map(Function::text).collect();
        format!("{}\n.version 8.0\n.target sm_90\n.address_size 64\n\n{}\n{functions}", self.setup, self.declarations)
    }
}

impl Setup {
    pub fn read(ptx: &str) -> Option<Setup> {
        let fields = ptx.lines().next()?.split([' ', '=', ',']);
        let numbers: Vec<u64> = fields.filter_map(|field| field.parse().ok()).collect();
        let (&seed, rest) = numbers.split_first()?;
        let rest: Vec<u32> = rest.iter().map(|&number| number.try_into().ok()).collect::<Option<_>>()?;
        let [gx, gy, gz, x, y, z, dynamic_shared, output_bytes, words @ ..] = <[u32; 12]>::try_from(rest).ok()?;
        let (grid, block) = (Dim3 { x: gx, y: gy, z: gz }, Dim3 { x, y, z });
        Some(Setup { seed, grid, block, dynamic_shared, output_bytes, words })
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Setup { seed, grid, block, dynamic_shared, output_bytes, words: [a, b, c, d] } = self;
        let [grid, block] = [grid, block].map(|size| format!("{},{},{}", size.x, size.y, size.z));
        write!(f, "// seed={seed} grid={grid} block={block} ")?;
        write!(f, "shared={dynamic_shared} output={output_bytes} words={a},{b},{c},{d}")
    }
}

//! Binary float formats, for making operands and reading results. Nothing here is shared with the code under test.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
}

pub const F16: Format = Format { exponent_bits: 5, fraction_bits: 10 };
pub const BF16: Format = Format { exponent_bits: 8, fraction_bits: 7 };
pub const F32: Format = Format { exponent_bits: 8, fraction_bits: 23 };
pub const F64: Format = Format { exponent_bits: 11, fraction_bits: 52 };

impl Format {
    pub fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    pub fn infinity(self) -> u64 {
        self.sign() - self.smallest_normal()
    }

    /// The value of the low bits.
    pub fn decode(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign() - 1);
        let value = match magnitude {
            _ if self == F64 => f64::from_bits(magnitude),
            _ if magnitude > self.infinity() => f64::NAN,
            _ if magnitude == self.infinity() => f64::INFINITY,
            _ => f64::from_bits(magnitude << (52 - self.fraction_bits)) * power_of_two(1023 - self.bias()),
        };
        if bits & self.sign() == 0 { value } else { -value }
    }

    /// Rounds toward zero, but to infinity on overflow. A NaN becomes infinity.
    pub fn encode(self, value: f64) -> u64 {
        if value.is_nan() {
            return self.infinity();
        }
        let magnitude = (value.abs() * power_of_two(self.bias() - 1023)).to_bits() >> (52 - self.fraction_bits);
        magnitude.min(self.infinity()) | if value.is_sign_negative() { self.sign() } else { 0 }
    }

    /// The distance between numbers around `value`.
    pub fn unit_in_last_place(self, value: f64) -> f64 {
        let below = (self.encode(value.abs())).min(self.infinity() - 2);
        self.decode(below + 1) - self.decode(below)
    }
}

fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

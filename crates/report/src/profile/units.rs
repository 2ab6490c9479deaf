//! Numbers with their units, and tables of them.

/// To three digits, or as a whole number if it has more, without zeros after the point.
pub fn number(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 12.0);
    let text = format!("{value:.*}", decimals as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

pub fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, &["ns", "µs", "ms", "s"])
}

pub fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, &["B", "kB", "MB", "GB", "TB"])
}

pub fn bandwidth(bytes: u64, nanoseconds: u64) -> String {
    format!("{} GB/s", number(ratio(bytes, nanoseconds)))
}

pub fn energy(joules: f64) -> String {
    scaled(joules * 1e6, &["µJ", "mJ", "J", "kJ"])
}

/// `part` is from 0 to 1.
pub fn percent(part: f64) -> String {
    format!("{:.0}%", 100.0 * part)
}

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// With the unit in the plural, unless the number reads as 1.
pub fn measured(value: f64, unit: &str) -> String {
    let number = number(value);
    format!("{number} {unit}{}", if number == "1" { "" } else { "s" })
}

/// 0 where there is no whole.
pub fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// A grid or a block, without the extents of 1 at its end.
pub fn extents(extents: [u32; 3]) -> String {
    let used = extents.iter().rposition(|&extent| extent != 1).unwrap_or(0);
    extents[..=used].iter().map(u32::to_string).collect::<Vec<_>>().join("×")
}

/// A user's text, made unable to steer a terminal.
pub fn plain(text: &str) -> String {
    text.replace('\t', " ").replace(char::is_control, "\u{fffd}")
}

/// `alignment` has a `<` or a `>` for each column.
pub fn table(alignment: &str, rows: &[Vec<String>]) -> String {
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max();
    let widths: Vec<usize> = (0..alignment.len()).map(|column| width(column).unwrap_or(0)).collect();
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for ((cell, side), &width) in row.iter().zip(alignment.chars()).zip(&widths) {
            let padding = " ".repeat(width - cell.chars().count());
            line += &if side == '>' { format!("  {padding}{cell}") } else { format!("  {cell}{padding}") };
        }
        text += &plain(line.trim_end());
        text.push('\n');
    }
    text
}

/// Each unit is 1,000 of the one before.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1e3;
        unit += 1;
    }
    format!("{} {}", number(value), units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_three_digits() {
        assert_eq!([0.0, 0.012345, 4.0, 31.96, 100.0, 3352.3].map(number), ["0", "0.0123", "4", "32", "100", "3352"]);
        assert_eq!([12.0, 999.7, 65_240.0, 2e12].map(time), ["12 ns", "1 µs", "65.2 µs", "2000 s"]);
        assert_eq!([[1, 1, 1], [8, 1, 2], [32, 8, 1]].map(extents), ["1", "8×1×2", "32×8"]);
    }
}

//! A whole device file: that of a built-in model, with what was measured in the place of its figures.

use std::collections::BTreeMap;

use softwarp_protocol::profile::DeviceModel;

use super::figures::Measurements;

const REPORTED: &str = "reported";
const CALIBRATED: &str = "calibrated";

/// The parts of the L2 that only a card's counters show. They keep their share of it.
const L2_SHARES: [&str; 3] = ["l2.effective_kib", "l2.dirty_kib", "l2.partial_write_kib"];

pub fn make(name: &str, base: &str, measurements: &Measurements) -> Result<String, String> {
    let model = DeviceModel::load(base).map_err(|error| error.to_string())?;
    let mut figures = BTreeMap::new();
    figures.extend(measurements.reported()?.into_iter().map(|(key, value)| (key, (value, REPORTED))));
    figures.extend(
        measurements.measured(model.figures.kernel_ns)?.into_iter().map(|(key, value)| (key, (value, CALIBRATED))),
    );
    let growth = figures["l2.kib"].0 / model.figures.l2_kib;

    let mut text = format!("version = 1\nname = {}\n", quoted(name));
    let (base_text, mut section) = (DeviceModel::text(base).unwrap_or_default(), "");
    for line in base_text.lines() {
        section = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(section);
        let (field, value) = line.split_once(" = ").unwrap_or_default();
        let key = format!("{section}.{field}");
        let share =
            value.strip_prefix('[').and_then(|rest| rest.split_once(',')).filter(|_| L2_SHARES.contains(&&*key));
        let line = match (figures.get(key.as_str()), share.map(|(size, rest)| (size.parse::<f64>(), rest))) {
            _ if section.is_empty() || section == "sources" && [REPORTED, CALIBRATED].contains(&field) => continue,
            _ if line == "[sources]" => format!(
                "\n{line}\n{REPORTED} = \"What the card reports\"\n{CALIBRATED} = {}",
                quoted(&format!("`softwarp calibrate` on {}", measurements.card))
            ),
            (Some((value, source)), _) => format!("{field} = [{value}, \"{source}\"]"),
            (_, Some((Ok(size), rest))) => format!("{field} = [{},{rest}", (size * growth).round()),
            _ => line.to_owned(),
        };
        text += &line;
        text += "\n";
        // The optional figures that the base lacks.
        for (key, (value, source)) in figures.iter().filter(|_| line == format!("[{section}]")) {
            let field = key.strip_prefix(&format!("{section}."));
            if let Some(field) = field.filter(|field| !base_text.contains(&format!("\n{field} = "))) {
                text += &format!("{field} = [{value}, \"{source}\"]\n");
            }
        }
    }
    // A card that was busy meanwhile can give impossible figures.
    DeviceModel::parse("that they give", &text).map_err(|error| error.to_string())?;
    Ok(text)
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn garbled_measurements_give_a_valid_file_or_none() {
        let calibrate = |text: &str| {
            let measurements = Measurements::parse(text)?;
            measurements.summary().and(make(&measurements.card, "h100", &measurements))
        };
        let sample = include_str!("../../bench/model/h100/calibration.csv");
        softwarp_fuzz::text(&[sample], 100, |text| calibrate(text).is_ok());
        assert_eq!(calibrate(&sample.replace('\n', " \n\n")), calibrate(sample));
    }
}

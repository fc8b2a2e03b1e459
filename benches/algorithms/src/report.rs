//! The results, and their tables.

use std::fmt;

use miniserde::{Deserialize, Serialize};

/// The group that the headline figures are of.
pub const AGAINST_CUB: &str = "Against CUB";

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub device: String,
    pub nvcc: String,
    pub rows: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub group: String,
    /// The number of elements, as a power of two.
    pub size: u32,
    pub ours_ms: f64,
    pub rival_ms: f64,
    pub agrees: bool,
}

impl Row {
    /// Our throughput over the rival's.
    pub fn ratio(&self) -> f64 {
        self.rival_ms / self.ours_ms
    }
}

impl Report {
    /// In ascending order.
    pub fn sizes(&self) -> Vec<u32> {
        let mut sizes = Vec::from_iter(self.rows.iter().map(|row| row.size));
        sizes.sort();
        sizes.dedup();
        sizes
    }

    /// The rows of each group.
    pub fn groups(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.group == b.group)
    }
}

/// The geometric mean and the least of the ratios at one size, if there are any.
pub fn summary(rows: &[Row], size: u32) -> Option<(f64, f64)> {
    let ratios = rows.iter().filter(|row| row.size == size).map(Row::ratio);
    let least = ratios.clone().reduce(f64::min)?;
    let mean = ratios.clone().map(f64::ln).sum::<f64>() / ratios.count() as f64;
    Some((mean.exp(), least))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}, nvcc {}", self.device, self.nvcc)?;
        writeln!(
            f,
            "For each size: our time and the rival's in µs, and our throughput over the rival's."
        )?;
        let sizes = self.sizes();
        for rows in self.groups() {
            write!(f, "\n| {:32} |", rows[0].group)?;
            for size in &sizes {
                write!(f, " {:>7} | {:>7} | ratio |", format!("2^{size}"), "rival")?;
            }
            writeln!(
                f,
                "\n| {:-<32} |{}",
                "",
                " ------: | ------: | ----: |".repeat(sizes.len())
            )?;
            for case in rows.chunk_by(|a, b| a.name == b.name) {
                write!(f, "| {:32} |", case[0].name)?;
                for size in &sizes {
                    match case.iter().find(|row| row.size == *size) {
                        Some(row) if !row.agrees => write!(f, " {:7} | {:7} | WRONG |", "", "")?,
                        Some(row) => write!(
                            f,
                            " {:7.1} | {:7.1} | {:5.2} |",
                            1e3 * row.ours_ms,
                            1e3 * row.rival_ms,
                            row.ratio()
                        )?,
                        None => write!(f, " {:7} | {:7} | {:5} |", "", "", "")?,
                    }
                }
                writeln!(f)?;
            }
            writeln!(f)?;
            for (size, (mean, least)) in sizes
                .iter()
                .filter_map(|size| Some((size, summary(rows, *size)?)))
            {
                writeln!(
                    f,
                    "At 2^{size}, the geometric mean is {mean:.3} and the least is {least:.3}."
                )?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn example() -> Report {
        let row = |(name, size, rival_ms, agrees): (&str, _, _, _)| {
            let (name, group) = (name.into(), AGAINST_CUB.into());
            Row {
                name,
                group,
                size,
                ours_ms: 1.0,
                rival_ms,
                agrees,
            }
        };
        let rows = [
            ("a<b", 16, 9.0, false),
            ("a<b", 28, 8.0, true),
            ("c", 28, 0.5, true),
        ];
        Report {
            device: "A card".into(),
            nvcc: "13.0".into(),
            rows: rows.map(row).into(),
        }
    }

    #[test]
    fn a_table_has_its_means_and_marks_wrong_results() {
        let text = example().to_string();
        assert!(
            text.contains("At 2^28, the geometric mean is 2.000 and the least is 0.500."),
            "{text}"
        );
        assert!(
            text.contains("| WRONG |  1000.0 |  8000.0 |  8.00 |"),
            "{text}"
        );
    }
}

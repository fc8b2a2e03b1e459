//! The results, as Markdown.

use std::fmt;

use miniserde::{Deserialize, Serialize};

use crate::timing::{ROUNDS, Timing};

/// The results of a whole run.
pub struct Report {
    pub device: String,
    /// The names of the Rust builds, with the built-in one first.
    pub builds: Vec<String>,
    pub rows: Vec<Row>,
}

/// One twin's results.
#[derive(Serialize, Deserialize)]
pub struct Row {
    twin: String,
    /// nvcc's, each Rust build's, and then the safe twin's. Empty if the twin was not run.
    pub cells: Vec<Cell>,
    pub failures: Vec<String>,
}

/// One contender's result for one twin.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cell {
    pub timing: Option<Timing>,
    pub registers: u32,
    pub local_bytes: u32,
    /// Whether it failed a check, which keeps its time out of the totals.
    pub wrong: bool,
}

const CUDA: usize = 0;
const RUST: usize = 1;

impl Row {
    pub fn new(twin: &str) -> Self {
        Self {
            twin: twin.into(),
            cells: Vec::new(),
            failures: Vec::new(),
        }
    }

    pub fn failed(twin: &str, failure: String) -> Self {
        Self {
            failures: vec![failure],
            ..Self::new(twin)
        }
    }

    /// One line to show while the run goes on.
    pub fn progress(&self) -> String {
        let verdict = if self.failures.is_empty() {
            "ok"
        } else {
            "FAILED"
        };
        let times = self.cells.iter().filter_map(|cell| cell.timing);
        let times: Vec<_> = times.map(|timing| format!("{:.3}", timing.ms)).collect();
        match &times[..] {
            [cuda, rust @ ..] => {
                format!(
                    "{}: {verdict}, {} ms against {cuda}",
                    self.twin,
                    rust.join(", ")
                )
            }
            [] => format!("{}: {verdict}", self.twin),
        }
    }

    fn cell(&self, column: usize) -> Cell {
        self.cells.get(column).copied().unwrap_or_default()
    }

    /// One column's time over another's, if both were right.
    fn ratio(&self, column: usize, base: usize) -> Option<f64> {
        let ms = |cell: Cell| cell.timing.filter(|_| !cell.wrong).map(|timing| timing.ms);
        Some(ms(self.cell(column))? / ms(self.cell(base))?)
    }

    fn columns(&self, builds: usize) -> Vec<String> {
        let ratio = |column, base| {
            self.ratio(column, base)
                .map_or("-".into(), |ratio| format!("{ratio:.3}"))
        };
        let spreads = self
            .cells
            .iter()
            .filter_map(|cell| Some(cell.timing?.spread));
        let spread = spreads.reduce(f64::max);
        let (rust, cuda) = (self.cell(RUST), self.cell(CUDA));
        let mut columns = vec![
            self.twin.clone(),
            rust.time(),
            cuda.time(),
            ratio(RUST, CUDA),
            spread.map_or("-".into(), |spread| format!("{:.1}%", spread * 100.0)),
            rust.resources(),
            cuda.resources(),
        ];
        for column in RUST + 1..=builds {
            let cell = self.cell(column);
            columns.extend([cell.time(), ratio(column, CUDA), cell.resources()]);
        }
        let safe = self.cell(builds + 1);
        columns.extend([safe.time(), ratio(builds + 1, RUST), safe.resources()]);
        columns
    }
}

impl Cell {
    fn time(self) -> String {
        let time = self
            .timing
            .map_or("-".into(), |timing| format!("{:.3}", timing.ms));
        if self.wrong { time + " FAILED" } else { time }
    }

    fn resources(self) -> String {
        match (self.registers, self.local_bytes) {
            (0, _) => "-".into(),
            (registers, 0) => registers.to_string(),
            (registers, bytes) => format!("{registers} + {bytes} B local"),
        }
    }
}

impl Report {
    pub fn passed(&self) -> bool {
        self.rows.iter().all(|row| row.failures.is_empty())
    }

    fn table(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let heads = [
            "twin",
            "Rust ms",
            "CUDA ms",
            "ratio",
            "spread",
            "Rust regs",
            "CUDA regs",
        ];
        let mut heads = heads.map(String::from).to_vec();
        for build in &self.builds[1..] {
            heads.extend([format!("{build} ms"), "ratio".into(), "regs".into()]);
        }
        heads.extend(["safe ms", "over Rust", "safe regs"].map(String::from));
        let mut lines = vec![heads];
        lines.extend(self.rows.iter().map(|row| row.columns(self.builds.len())));
        let width = |column: usize| {
            lines
                .iter()
                .map(|line| line[column].len())
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<_> = (0..lines[0].len()).map(width).collect();
        let rule = |(column, &width): (usize, &usize)| {
            "-".repeat(width - 1) + if column == 0 { "-" } else { ":" }
        };
        lines.insert(1, widths.iter().enumerate().map(rule).collect());

        for line in lines {
            write!(f, "| {:1$} |", line[0], widths[0])?;
            for (text, width) in line.iter().zip(&widths).skip(1) {
                write!(f, " {text:>width$} |")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    /// The geometric mean and the worst of a build's ratios, if it has any.
    fn totals(&self, column: usize, base: usize) -> Option<String> {
        let ratio = |row: &Row| Some((row.ratio(column, base)?, row.twin.clone()));
        let ratios: Vec<_> = self.rows.iter().filter_map(ratio).collect();
        let (worst, twin) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let logs: f64 = ratios.iter().map(|(ratio, _)| ratio.ln()).sum();
        Some(format!(
            "geometric mean {:.3}, worst {worst:.3} ({twin}), over {} of {} twins",
            (logs / ratios.len() as f64).exp(),
            ratios.len(),
            self.rows.len()
        ))
    }

    /// The most time and registers that the built-in build takes beyond another.
    fn excess(&self, column: usize) -> Option<String> {
        let ratio = |row: &Row| Some((row.ratio(RUST, column)?, row.twin.clone()));
        let ratios: Vec<_> = self.rows.iter().filter_map(ratio).collect();
        let (worst, twin) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let logs: f64 = ratios.iter().map(|(ratio, _)| ratio.ln()).sum();
        let more =
            |row: &Row| (row.cell(RUST).registers).saturating_sub(row.cell(column).registers);
        Some(format!(
            "geometric mean {:.3}, worst {worst:.3} ({twin}), at most {} more registers",
            (logs / ratios.len() as f64).exp(),
            self.rows.iter().map(more).max()?
        ))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Rust against `nvcc -O3` on {}\n", self.device)?;
        self.table(f)?;
        writeln!(
            f,
            "\nA time is the median of {ROUNDS} launches. The spread is the row's widest \
             interquartile range.\n"
        )?;
        for (build, column) in self.builds.iter().zip(RUST..) {
            if let Some(totals) = self.totals(column, CUDA) {
                writeln!(f, "- {build}: {totals}")?;
            }
            if let Some(excess) = self.excess(column).filter(|_| column != RUST) {
                writeln!(f, "- Rust over {build}: {excess}")?;
            }
        }
        if let Some(totals) = self.totals(self.builds.len() + 1, RUST) {
            writeln!(f, "- Safe over Rust: {totals}")?;
        }
        for row in &self.rows {
            for failure in &row.failures {
                writeln!(
                    f,
                    "- FAILED {}: {}",
                    row.twin,
                    failure.replace('\n', "\n  ")
                )?;
            }
        }
        if self.passed() {
            writeln!(f, "- Every result is right.")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(twin: &str, times: [f64; 4]) -> Row {
        let cell = |ms| Cell {
            timing: Some(Timing { ms, spread: 0.012 }),
            registers: 32,
            ..Default::default()
        };
        Row {
            cells: times.map(cell).into(),
            ..Row::new(twin)
        }
    }

    #[test]
    fn failures_keep_their_rows_and_stay_out_of_the_totals() {
        let mut wrong = row("c", [1.0, 0.1, 1.0, 1.0]);
        wrong.cells[RUST].wrong = true;
        wrong.failures.push("it differs".into());
        let mut rows = vec![
            row("a", [1.0, 2.0, 1.0, 1.0]),
            row("b", [0.5, 4.0, 0.5, 8.0]),
            wrong,
        ];
        rows.push(Row::failed("d", "not run".into()));
        let builds = vec!["Rust".into(), "new".into()];
        let report = Report {
            device: "a card".into(),
            builds,
            rows,
        };

        assert!(!report.passed());
        let text = report.to_string();
        let text: Vec<_> = text.split(' ').filter(|word| !word.is_empty()).collect();
        let text = text.join(" ");
        for line in [
            "| b | 4.000 | 0.500 | 8.000 | 1.2% | 32 | 32 | 0.500 | 1.000 | 32 | 8.000 | 2.000 | 32 |",
            "| c | 0.100 FAILED | 1.000 | - | 1.2% | 32 | 32 | 1.000 | 1.000 | 32 | 1.000 | - | 32 |",
            "| d | - | - | - | - | - | - | - | - | - | - | - | - |",
            "- Rust: geometric mean 4.000, worst 8.000 (b), over 2 of 4 twins",
            "- new: geometric mean 1.000, worst 1.000 (c), over 3 of 4 twins",
            "- Safe over Rust: geometric mean 1.000, worst 2.000 (b), over 2 of 4 twins",
            "- FAILED c: it differs",
        ] {
            assert!(text.lines().any(|found| found == line), "{line}\n{text}");
        }
    }
}

//! Draws the ratios at the largest size as bars.

use crate::report::{AGAINST_CUB, Report, summary};

const WIDTH: f64 = 760.0;
/// Where the bars start, and the width of a ratio of 1.
const LEFT: f64 = 200.0;
const UNIT: f64 = 200.0;
/// A greater ratio is cut off here.
const LONGEST: f64 = 2.2;
const LINE: f64 = 17.0;

fn text(x: f64, y: f64, style: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\" {style}>{words}</text>\n")
}

pub fn draw(report: &Report) -> String {
    let size = report.sizes().last().copied().unwrap_or_default();
    let title = format!("Throughput at 2^{size} elements, as a multiple of the rival's");
    let mut body = text(16.0, 26.0, r#"font-size="16" font-weight="bold""#, &title);
    body += &text(
        16.0,
        44.0,
        r##"fill="#666""##,
        &format!("{}, nvcc {}. Longer is faster.", report.device, report.nvcc),
    );
    let mut y = 50.0;
    for rows in report.groups() {
        let Some((mean, _)) = summary(rows, size) else {
            continue;
        };
        let heading = match rows[0].group.as_str() {
            AGAINST_CUB => format!("{AGAINST_CUB}: geometric mean {mean:.2}"),
            other => other.to_owned(),
        };
        y += 26.0;
        body += &text(16.0, y, r#"font-size="13" font-weight="bold""#, &heading);
        let (top, mut labels) = (y + 5.0, String::new());
        for row in rows.iter().filter(|row| row.size == size) {
            y += LINE;
            let width = UNIT * row.ratio().min(LONGEST);
            body += &text(LEFT - 8.0, y, r#"text-anchor="end""#, &row.name);
            body += &format!(
                "<rect x=\"{LEFT}\" y=\"{:.0}\" width=\"{width:.1}\" height=\"12\" fill=\"#d9772b\"/>\n",
                y - 10.0
            );
            let label = match row.agrees {
                true => format!("{:.2}", row.ratio()),
                false => "wrong".to_owned(),
            };
            labels += &text(LEFT + width.max(UNIT) + 6.0, y, "", &label);
            labels += &text(
                WIDTH - 16.0,
                y,
                r##"text-anchor="end" fill="#666""##,
                &format!("{:.3} ms", row.ours_ms),
            );
        }
        body += &format!(
            "<path d=\"M{} {top}V{}\" stroke=\"#222\"/>\n{labels}",
            LEFT + UNIT,
            y + 4.0
        );
    }
    let height = y + 18.0;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" width=\"{WIDTH}\" \
         height=\"{height}\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_as_long_as_the_ratios_at_the_largest_size() {
        let chart = draw(&crate::report::tests::example());
        for expected in [
            "geometric mean 2.00",
            "a&lt;b",
            "width=\"100.0\"",
            "width=\"440.0\"",
            ">8.00<",
        ] {
            assert!(chart.contains(expected), "{expected} is not in {chart}");
        }
        assert!(!chart.contains("wrong"));
    }
}

//! An SVG chart of every ratio in a survey, so that the cases that lose are as visible as the mean.

use std::error::Error;
use std::path::Path;

use layout_benchmarks::Ratios;
use plotters::prelude::*;

const FONT: (&str, i32) = ("sans-serif", 18);
const RATIO_TICKS: [f64; 7] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
/// From the Okabe-Ito palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(86, 180, 233), RGBColor(213, 94, 0), RGBColor(230, 159, 0)];

/// Draws one line for each labelled set of ratios, sorted from the lowest to the highest.
pub fn write_chart(
    path: &Path,
    series: &[(&str, Ratios)],
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let area = SVGBackend::new(path, (760, 420)).into_drawing_area();
    area.fill(&WHITE)?;
    let [lowest, .., highest] = RATIO_TICKS;
    let ratio_axis = (lowest..highest).log_scale().with_key_points(RATIO_TICKS.into());
    let mut chart = ChartBuilder::on(&area)
        .margin(16)
        .margin_right(32)
        .x_label_area_size(48)
        .y_label_area_size(64)
        .build_cartesian_2d(0.0..100.0, ratio_axis)?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .label_style(FONT)
        .x_desc("cases, from the worst to the best")
        .y_desc("our speed over the peer's")
        .x_label_formatter(&|percentile| format!("{percentile}%"))
        .y_label_formatter(&|ratio| format!("{ratio}×"))
        .draw()?;
    chart.draw_series(LineSeries::new([(0.0, 1.0), (100.0, 1.0)], BLACK))?;

    for ((label, ratios), colour) in series.iter().zip(COLOURS) {
        let style = colour.stroke_width(3);
        let step = 100.0 / ratios.iter().count() as f64;
        let points = (0u32..).zip(ratios.iter()).map(|(index, (ratio, _))| {
            ((f64::from(index) + 0.5) * step, ratio.clamp(lowest, highest))
        });
        chart
            .draw_series(LineSeries::new(points, style))?
            .label(*label)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(FONT)
        .draw()?;
    Ok(area.present()?)
}

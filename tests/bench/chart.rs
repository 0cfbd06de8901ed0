//! Draws docs/performance.svg.

use crate::meter::show;
use crate::race::{Contender, Heat};
use crate::support::ROOT;

const ROW: usize = 22;
const LONGEST_BAR: f64 = 440.0;

/// Each panel has a scale of its own.
pub fn draw(panels: &[(&str, &Heat)]) {
    let (mut shapes, mut y) = (String::new(), 0);
    for (title, heat) in panels {
        y += ROW + 8;
        shapes += &format!("<text x='12' y='{y}' font-weight='bold'>{title}: median time, shorter is better</text>\n");
        let mut medians: Vec<_> = heat.medians().collect();
        medians.sort_by_key(|(_, time)| *time);
        for (contender, time) in &medians {
            y += ROW;
            let width = time.div_duration_f64(medians[medians.len() - 1].1) * LONGEST_BAR;
            let fill = if *contender <= Contender::Apply { "#1f6feb" } else { "#9aa4af" };
            shapes += &format!(
                "<text x='175' y='{y}' text-anchor='end'>{contender}</text>\
                 <rect x='185' y='{}' width='{width:.1}' height='15' fill='{fill}'/><text x='{:.1}' y='{y}'>{}</text>\n",
                y - 12,
                191.0 + width,
                show(*time),
            );
        }
    }
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='{}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{shapes}</svg>\n",
        y + ROW
    );
    std::fs::write(format!("{ROOT}/docs/performance.svg"), svg).unwrap();
}

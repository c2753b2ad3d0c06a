//! The ratios of one run, as a picture.

use std::fmt::Write;

use crate::row::Row;

const WIDTH: usize = 760;
const LINE: usize = 20;
const TOP: usize = 48;

/// Where a ratio of 1 is, and how far from it each doubling.
const LEVEL: f64 = 330.0;
const DOUBLING: f64 = 90.0;

/// One bar for each row that has a peer, on a logarithmic scale, with a stroke at its target.
pub fn svg(rows: &[Row]) -> String {
    let place = |ratio: f64| LEVEL + DOUBLING * ratio.log2().clamp(-0.5, 4.2);
    let (mut bars, mut y) = (String::new(), TOP);
    for row in rows {
        let Some((peer, ratio)) = row.rivals.first().and_then(|it| Some((it, row.ratio(it)?)))
        else {
            continue;
        };
        let (name, threads, peer) = (row.workload.spec().name, row.threads, &peer.name);
        let (end, target) = (place(ratio), place(row.target));
        let (left, length, after) = (end.min(LEVEL), (end - LEVEL).abs(), end.max(target) + 6.0);
        let colour = if ratio < row.target { "#d9822b" } else { "#2b6cb0" };
        writeln!(
            bars,
            "<g transform='translate(0 {y})'><text x='12'>{name}, {threads}</text>\
             <text x='170' fill='#666'>{peer}</text>\
             <rect x='{left:.0}' y='-11' width='{length:.0}' height='14' fill='{colour}'/>\
             <path d='M{target:.0} -13v18' stroke='#000'/><text x='{after:.0}'>{ratio:.1}×</text></g>"
        )
        .expect("a string grows");
        y += LINE;
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {y}' width='{WIDTH}' \
         font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='#fff'/>\n\
         <g font-weight='bold' transform='translate(0 22)'><text x='12'>Row, threads</text>\
         <text x='170'>Fastest peer</text>\
         <text x='{LEVEL}'>Ours over theirs; the stroke is our target (log scale)</text></g>\n\
         {bars}</svg>\n"
    )
}

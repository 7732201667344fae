//! Requests over time as stacked bars. Plotters draws the axes and the bars, and is given no text
//! but numbers and dates. Names, marks and the table are the template's.

use askama::Template;
use crawlsight_facts::outcome::Outcome;
use http::StatusCode;
use plotters::prelude::*;

use super::events::{Event, Events};
use super::window::Window;
use crate::admin::pages::figures::Figure;
use crate::admin::problem::{ApiResult, Problem};

/// Above the bars, for the marks.
const TOP: u32 = 22;
const BOTTOM: u32 = 24;
const DIGIT_WIDTH: u32 = 8;
const LEAST_MARK_WIDTH: i32 = 8;

/// It is drawn as the colour `#00000N`, which the style sheet replaces for each scheme.
#[derive(Clone, Copy)]
pub enum Ink {
    Blue,
    Teal,
    Amber,
    Purple,
    Pink,
    Grey,
    Red,
    Orange,
    Brown,
}

pub struct Series {
    pub name: String,
    pub ink: Ink,
    pub bars: Vec<u64>,
}

#[derive(Template)]
#[template(path = "admin/traffic/chart.html")]
struct Chart<'a> {
    title: &'a str,
    window: &'a Window,
    series: &'a [Series],
    events: &'a Events,
    /// Newest first.
    rows: Vec<Row>,
    /// The style sheet shows the one that fits, since text must not shrink with the picture.
    pictures: Vec<Picture<'a>>,
}

struct Row {
    label: String,
    counts: Vec<u64>,
    total: u64,
}

struct Picture<'a> {
    size: Size,
    svg: String,
    /// What pointing at each bar says.
    bars: Vec<Stretch<String>>,
    deploys: Vec<Stretch<&'a Event>>,
    incidents: Vec<Stretch<&'a Event>>,
}

#[derive(Clone, Copy)]
struct Size {
    class: &'static str,
    width: u32,
    height: u32,
    ticks: u64,
}

struct Stretch<T> {
    x: i32,
    width: i32,
    of: T,
}

impl Ink {
    pub const OF_RANKS: [Self; 5] = [Self::Blue, Self::Teal, Self::Amber, Self::Purple, Self::Pink];

    pub fn of(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Served => Self::Blue,
            Outcome::Redirected => Self::Teal,
            Outcome::NotFound => Self::Amber,
            Outcome::Blocked => Self::Red,
            Outcome::Challenged => Self::Pink,
            Outcome::RateLimited => Self::Orange,
            Outcome::PaymentRequired => Self::Purple,
            Outcome::Error => Self::Brown,
            Outcome::Abandoned => Self::Grey,
        }
    }

    fn number(&self) -> u8 {
        *self as u8
    }
}

/// As HTML, with its legend and its table.
pub fn draw(title: &str, window: &Window, series: &[Series], events: &Events) -> ApiResult<String> {
    let row = |bar| {
        let counts: Vec<_> =
            series.iter().map(|it| it.bars.get(bar).copied().unwrap_or(0)).collect();
        Row { label: window.label(bar), total: counts.iter().sum(), counts }
    };
    let rows = (0..window.bars_so_far()).map(row).collect();
    let mut chart = Chart { title, window, series, events, rows, pictures: Vec::new() };
    for size in [
        Size { class: "wide-only", width: 1000, height: 220, ticks: 10 },
        Size { class: "narrow-only", width: 340, height: 190, ticks: 4 },
    ] {
        let picture = chart.picture(size).map_err(|error| {
            let message =
                format!("a chart could not be drawn, which is a bug in crawlsight: {error}");
            Problem::new(StatusCode::INTERNAL_SERVER_ERROR, message)
        })?;
        chart.pictures.push(picture);
    }
    chart.rows.reverse();
    Ok(chart.render()?)
}

impl<'a> Chart<'a> {
    fn picture(&self, size: Size) -> Result<Picture<'a>, DrawingAreaErrorKind<std::io::Error>> {
        let (window, mut svg) = (self.window, String::new());
        let area = SVGBackend::with_string(&mut svg, (size.width, size.height)).into_drawing_area();
        let highest = self.rows.iter().map(|row| row.total).max().unwrap_or(0).max(4);
        let ticks = window.ticks(size.ticks);
        let times =
            (window.since..window.until()).with_key_points(ticks.iter().map(|it| it.0).collect());
        let mut plot = ChartBuilder::on(&area)
            .margin_top(TOP)
            .margin_right(LEAST_MARK_WIDTH)
            .x_label_area_size(BOTTOM)
            .y_label_area_size(DIGIT_WIDTH * (highest.grouped().len() as u32 + 2))
            .build_cartesian_2d(times, 0..highest)?;
        let tick_words =
            |at: &u64| ticks.iter().filter(|it| it.0 == *at).map(|it| &*it.1).collect();
        plot.configure_mesh()
            .disable_x_mesh()
            .set_all_tick_mark_size(3)
            .light_line_style(TRANSPARENT)
            .y_labels(6)
            .x_label_formatter(&tick_words)
            .y_label_formatter(&|count| count.grouped())
            .draw()?;

        let gap = u32::from(size.width as usize / window.bars() >= 8);
        let mut bars = Vec::new();
        for (bar, row) in self.rows.iter().enumerate().filter(|(_, row)| row.total > 0) {
            let (from, to, mut floor) = (window.start_of(bar), window.start_of(bar + 1), 0);
            let mut words = format!("{}: {}", row.label, row.total.of("request"));
            for (series, count) in self.series.iter().zip(&row.counts).filter(|it| *it.1 > 0) {
                let colour = RGBColor(0, 0, series.ink.number()).filled();
                let mut piece = Rectangle::new([(from, floor + count), (to, floor)], colour);
                piece.set_margin(0, 0, gap, 1);
                plot.plotting_area().draw(&piece)?;
                floor += count;
                words += &format!("\n{}: {}", series.name, count.grouped());
            }
            let [x, right] = [from, to].map(|at| plot.backend_coord(&(at, 0)).0);
            bars.push(Stretch { x, width: right - x, of: words });
        }
        let mark = |event: &'a Event| {
            let x_of = |at: u64| plot.backend_coord(&(at.clamp(window.since, window.until()), 0)).0;
            let x = x_of(event.from.0);
            Stretch { x, width: (x_of(event.to.0) - x).max(LEAST_MARK_WIDTH), of: event }
        };
        let [deploys, incidents] =
            [&self.events.deploys, &self.events.incidents].map(|it| it.iter().map(mark).collect());
        area.present()?;
        drop((plot, area));
        Ok(Picture { size, svg, bars, deploys, incidents })
    }
}

impl Picture<'_> {
    /// Where the bars stand.
    fn floor(&self) -> u32 {
        self.size.height - BOTTOM
    }
}

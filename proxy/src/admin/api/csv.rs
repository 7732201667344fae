//! Answers that a spreadsheet opens.

use axum::response::IntoResponse;
use http::StatusCode;
use http::header::CONTENT_TYPE;

use crate::admin::problem::{ApiResult, Problem};

/// Cells past the last of `names` are left out.
pub fn reply<const N: usize>(names: &[&str], rows: impl Iterator<Item = [String; N]>) -> ApiResult {
    let write = || {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(names)?;
        for row in rows {
            csv.write_record(row.iter().take(names.len()).map(|cell| as_text(cell)))?;
        }
        csv.into_inner().map_err(|error| csv::Error::from(error.into_error()))
    };
    let body = write().map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8")], body).into_response())
}

pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A spreadsheet runs a cell that starts as a formula does, and some split cells at a semicolon.
fn as_text(cell: &str) -> String {
    let cell = cell.replace(';', "%3B");
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell }
}

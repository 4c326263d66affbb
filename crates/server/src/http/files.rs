//! The console's files, which are part of the binary.

use axum::{Router, http::header, routing::get};

macro_rules! embedded {
    ($($name:literal,)*) => {
        &[$((concat!("/console/", $name), include_str!(concat!("../../console/", $name))),)*]
    };
}

const PAGE: &str = include_str!("../../console/index.html");
const FILES: &[(&str, &str)] = embedded![
    "icon.svg",
    "layout.css",
    "lib/activity.js",
    "lib/api.js",
    "lib/chart.js",
    "lib/dom.js",
    "lib/format.js",
    "lib/parts.js",
    "lib/place.js",
    "lib/table.js",
    "main.js",
    "pages/doctor.js",
    "pages/groups.js",
    "pages/nodes.js",
    "pages/overview.js",
    "pages/producers.js",
    "pages/records.js",
    "pages/rows.js",
    "pages/topic.js",
    "pages/topics.js",
    "pages/transactions.js",
    "parts.css",
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().chain(&[("/", PAGE)]).fold(Router::new(), |router, &(path, contents)| {
        let media_type = match path.rsplit_once('.') {
            Some((_, "js")) => "text/javascript; charset=utf-8",
            Some((_, "css")) => "text/css; charset=utf-8",
            Some((_, "svg")) => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(([(header::CONTENT_TYPE, media_type)], contents)))
    })
}

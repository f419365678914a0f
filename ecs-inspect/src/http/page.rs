//! The files of the page, which are part of the program.

/// Lists files of the folder `page`, each with its text.
macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "base.css",
    "dom.js",
    "entities.css",
    "format.js",
    "frame.css",
    "game.js",
    "icon.svg",
    "index.html",
    "json.js",
    "keys.js",
    "main.js",
    "panels.css",
    "parts/details.js",
    "parts/dialog.js",
    "parts/edits.js",
    "parts/plot.js",
    "parts/scatter.js",
    "parts/transport.js",
    "parts/tree.js",
    "parts/value.js",
    "parts/widgets.js",
    "poll.js",
    "route.js",
    "rpc.js",
    "theme.js",
    "transport.css",
    "views.css",
    "views/entities.js",
    "views/map.js",
    "views/resources.js",
    "views/sql.js",
    "views/systems.js",
    "views/tables.js",
];

/// The media type and the text of the file at a request's path.
pub fn file(path: &str) -> Option<(&'static str, &'static str)> {
    let name = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let &(_, text) = FILES.iter().find(|file| file.0 == name)?;
    let media_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    Some((media_type, text))
}

//! JSON for a reader that takes one value on each line.

/// Puts JSON on one line, and ends that line. A line break in JSON can only be white space.
pub fn json_line(json: &str) -> String {
    let mut line = json.replace(['\n', '\r'], " ");
    line.push('\n');
    line
}

//! Capital letters made of strokes.

use glam::{Vec2, vec2};

/// A letter is 4 units wide and 6 high.
const HEIGHT: f32 = 6.0;
const ADVANCE: f32 = 5.8;

/// The width of a text whose letters are 1 high.
pub fn width(text: &str) -> f32 {
    (text.chars().count() as f32 * ADVANCE - (ADVANCE - 4.0)) / HEIGHT
}

/// The lines of such a text, centred on the origin.
pub fn strokes(text: &str) -> impl Iterator<Item = [Vec2; 2]> {
    let corner = vec2(-width(text), -1.0) / 2.0;
    text.chars().enumerate().flat_map(move |(index, letter)| {
        let point = move |x: u8, y: u8| {
            corner + vec2(index as f32 * ADVANCE + f32::from(x - b'0'), f32::from(y - b'0')) / HEIGHT
        };
        let lines = paths(letter).split(' ').flat_map(|path| path.as_bytes().windows(4).step_by(2));
        lines.map(move |line| [point(line[0], line[1]), point(line[2], line[3])])
    })
}

/// Each word is a path, and each two digits in it are the `x` and `y` of a point.
fn paths(letter: char) -> &'static str {
    match letter.to_ascii_uppercase() {
        ' ' | '`' => "",
        'A' => "060110304146 0444",
        'B' => "06003041423303 3344453606",
        'C' => "4130100105163645",
        'D' => "00304145360600",
        'E' => "40000646 0333",
        'F' => "400006 0333",
        'G' => "41301001051636454323",
        'H' => "0006 4046 0343",
        'I' => "1030 2026 1636",
        'J' => "4045361605",
        'K' => "0006 401303 1346",
        'L' => "000646",
        'M' => "0600234046",
        'N' => "06004640",
        'O' | '0' => "103041453616050110",
        'P' => "06003041423303",
        'Q' => "103041453616050110 2447",
        'R' => "06003041423303 2346",
        'S' => "413010010213334445361605",
        'T' => "0040 2026",
        'U' => "000516364540",
        'V' => "002640",
        'W' => "0006234640",
        'X' => "0046 4006",
        'Y' => "002340 2326",
        'Z' => "00400646",
        '1' => "112026 1636",
        '2' => "0110304142050646",
        '3' => "01103041423323 334445361605",
        '4' => "36300444",
        '5' => "4000023243453606",
        '6' => "30100105163645443303",
        '7' => "004016",
        '8' => "13020110304142331304051636454433",
        '9' => "16364541301001021343",
        '.' => "2526",
        ',' => "2517",
        ':' => "2122 2425",
        '!' => "2024 2626",
        '-' => "1333",
        '+' => "0343 2125",
        '/' => "3016",
        '<' => "311335",
        '>' => "113315",
        '[' => "30101636",
        ']' => "10303616",
        '_' => "0646",
        _ => "01103041422324 2626",
    }
}

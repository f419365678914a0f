//! Colours.

use arena::game::Side;
use arena::game::pickups::Prize;
use macroquad::color::Color;

pub const NIGHT: Color = Color::from_hex(0x05060f);
pub const FLOOR: Color = Color::from_hex(0x0a0d1f);
pub const GRID: Color = Color::from_hex(0x161c3d);
pub const WALL: Color = Color::from_hex(0x6f5cff);
pub const DANGER: Color = Color::from_hex(0xff2d6b);
pub const TEXT: Color = Color::from_hex(0xdfe6ff);
pub const DIM: Color = Color::from_hex(0x7681b3);

pub fn of_side(side: Side) -> Color {
    Color::from_hex(match side {
        Side::Blue => 0x22c8ff,
        Side::Orange => 0xff8a24,
    })
}

pub fn of_prize(prize: Prize) -> Color {
    Color::from_hex(match prize {
        Prize::Repair => 0x3dff8f,
        Prize::Wings => 0xffe53d,
        Prize::Guard => 0xe879ff,
    })
}

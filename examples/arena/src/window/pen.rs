//! Draws glowing strokes, all with one shader. It colours a pixel by its distance to a line.

use std::f32::consts::TAU;
use std::ops::Range;

use macroquad::miniquad::{BlendFactor, BlendState, BlendValue, Equation};
use macroquad::prelude::*;

use super::{font, palette};

/// The size of what a window shows, whatever its own size, and where the middle of that is on the field.
pub const VIEW: Vec2 = vec2(1280.0, 780.0);
pub const MIDDLE: Vec2 = vec2(0.0, -18.0);
/// macroquad draws at most 5,000 indices at a time.
const BATCH: usize = 4_800;

const VERTEX_SHADER: &str = "#version 100
attribute vec3 position;
attribute vec2 texcoord;
attribute vec4 color0;
attribute vec4 normal;
uniform mat4 Model;
uniform mat4 Projection;
varying vec2 place;
varying vec4 ink;
varying vec4 shape;
void main() {
    gl_Position = Projection * Model * vec4(position, 1.0);
    place = texcoord;
    ink = color0 / 255.0;
    shape = normal;
}";

/// `shape` is half the length, half the width, the reach of the glow and its strength.
const FRAGMENT_SHADER: &str = "#version 100
precision highp float;
varying vec2 place;
varying vec4 ink;
varying vec4 shape;
void main() {
    float away = length(vec2(max(abs(place.x) - shape.x, 0.0), place.y));
    float core = clamp(shape.y + 0.5 - away, 0.0, min(2.0 * shape.y, 1.0));
    float fade = max(1.0 - away / shape.z, 0.0);
    vec3 light = mix(ink.rgb * fade * fade * fade * shape.w, mix(ink.rgb, vec3(1.0), shape.w * 0.7), core);
    gl_FragColor = vec4(light, core) * ink.a;
}";

#[derive(Clone, Copy)]
pub struct Stroke {
    colour: Color,
    width: f32,
    reach: f32,
    glow: f32,
}

impl Stroke {
    pub fn plain(colour: Color, width: f32) -> Self {
        Self { colour, width, reach: width / 2.0 + 1.0, glow: 0.0 }
    }

    pub fn neon(colour: Color, width: f32) -> Self {
        Self { colour, width, reach: 7.0 + width * 4.0, glow: 0.5 }
    }

    fn shape(self, length: f32) -> Vec4 {
        vec4(length / 2.0, self.width / 2.0, self.reach, self.glow)
    }
}

pub struct Pen {
    /// Moves all that is drawn from now on.
    pub shake: Vec2,
    camera: Camera2D,
    material: Material,
    mesh: Mesh,
}

impl Pen {
    pub fn new() -> Result<Self, macroquad::Error> {
        let over = BlendState::new(
            Equation::Add,
            BlendFactor::One,
            BlendFactor::OneMinusValue(BlendValue::SourceAlpha),
        );
        let pipeline_params = PipelineParams { color_blend: Some(over), ..Default::default() };
        let source = ShaderSource::Glsl { vertex: VERTEX_SHADER, fragment: FRAGMENT_SHADER };
        Ok(Self {
            shake: Vec2::ZERO,
            camera: Camera2D::default(),
            material: load_material(source, MaterialParams { pipeline_params, ..Default::default() })?,
            mesh: Mesh { vertices: Vec::new(), indices: Vec::new(), texture: None },
        })
    }

    pub fn begin(&mut self) {
        let screen = vec2(screen_width(), screen_height()).max(Vec2::ONE);
        let zoom = 2.0 * (screen / VIEW).min_element() / screen;
        self.camera = Camera2D { target: MIDDLE, zoom, ..Default::default() };
        set_camera(&self.camera);
        clear_background(palette::NIGHT);
        gl_use_material(&self.material);
    }

    pub fn flush(&mut self) {
        draw_mesh(&self.mesh);
        self.mesh.vertices.clear();
        self.mesh.indices.clear();
    }

    /// Where on the field the mouse points.
    pub fn mouse(&self) -> Vec2 {
        self.camera.screen_to_world(mouse_position().into())
    }

    /// Each corner is a point, and its place relative to the middle of the line.
    fn quad(&mut self, corners: [(Vec2, Vec2); 4], shape: Vec4, colour: Color) {
        if self.mesh.indices.len() >= BATCH {
            self.flush();
        }
        let first = self.mesh.vertices.len() as u16;
        self.mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        self.mesh.vertices.extend(corners.map(|(at, place)| Vertex {
            normal: shape,
            ..Vertex::new2((at + self.shake).extend(0.0), place, colour)
        }));
    }

    pub fn fill(&mut self, corners: [Vec2; 4], colour: Color) {
        self.quad(corners.map(|at| (at, Vec2::ZERO)), Stroke::plain(colour, 2.0).shape(0.0), colour);
    }

    pub fn line(&mut self, from: Vec2, to: Vec2, stroke: Stroke) {
        let (length, along) = (from.distance(to), (to - from).try_normalize().unwrap_or(Vec2::X));
        let places = corners(Vec2::ZERO, vec2(length / 2.0, 0.0) + stroke.reach);
        let corners = places.map(|place| (from.midpoint(to) + along.rotate(place), place));
        self.quad(corners, stroke.shape(length), stroke.colour);
    }

    pub fn outline(&mut self, points: &[Vec2], stroke: Stroke) {
        for (from, to) in points.iter().zip(points.iter().cycle().skip(1)) {
            self.line(*from, *to, stroke);
        }
    }

    pub fn disc(&mut self, at: Vec2, radius: f32, colour: Color) {
        self.line(at, at, Stroke::plain(colour, 2.0 * radius));
    }

    /// Light with no solid core.
    pub fn glow(&mut self, at: Vec2, reach: f32, colour: Color) {
        self.line(at, at, Stroke { colour, width: 0.0, reach, glow: 1.0 });
    }

    pub fn circle(&mut self, centre: Vec2, radius: f32, stroke: Stroke) {
        self.arc(centre, radius, 0.0..1.0, stroke);
    }

    /// `turns` count clockwise from the top.
    pub fn arc(&mut self, centre: Vec2, radius: f32, turns: Range<f32>, stroke: Stroke) {
        for [from, to] in pieces(radius, turns) {
            let corner = |spoke: Vec2, out: f32| (centre + spoke * (radius + out), vec2(0.0, out));
            let (inner, outer) = (-stroke.reach.min(radius), stroke.reach);
            let corners = [corner(from, inner), corner(from, outer), corner(to, outer), corner(to, inner)];
            self.quad(corners, stroke.shape(0.0), stroke.colour);
        }
    }

    /// Centres the text on `at`.
    pub fn text(&mut self, text: &str, at: Vec2, height: f32, colour: Color) {
        let width = 0.9 + height / 16.0;
        let mut write = |stroke| {
            font::strokes(text)
                .for_each(|[from, to]| self.line(at + from * height, at + to * height, stroke));
        };
        if height < 20.0 {
            write(Stroke::plain(colour, width));
        } else {
            write(Stroke { colour, width: 0.0, reach: height * 0.45, glow: 0.16 });
            write(Stroke { glow: 0.5, ..Stroke::plain(colour, width) });
        }
    }
}

/// The directions between which each straight piece of an arc lies.
fn pieces(radius: f32, turns: Range<f32>) -> impl Iterator<Item = [Vec2; 2]> {
    let span = turns.end - turns.start;
    let count = (span * (24.0 + radius / 3.0)).ceil();
    let spoke = move |piece: u32| Vec2::from_angle((turns.start + span * piece as f32 / count - 0.25) * TAU);
    (0..count as u32).map(move |piece| [spoke(piece), spoke(piece + 1)])
}

/// Of a rectangle that reaches `half` from its centre.
pub fn corners(centre: Vec2, half: Vec2) -> [Vec2; 4] {
    [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)].map(|corner| centre + corner * half)
}

//! The window: keys in, light out. It reads the game, and changes it only through inputs and the menu.
//!
//! macroquad works only on the thread that opened the window. Each system here takes the [`Pen`], which is not
//! `Send`, and so runs on that thread.

mod controls;
mod font;
mod hud;
mod menu;
mod palette;
mod pen;
mod scene;
mod shapes;
mod sparks;

use std::panic;
use std::time::Duration;

use ecs::BoxError;
use ecs::app::prelude::*;
use macroquad::conf::Conf;
use macroquad::time::get_frame_time;
use macroquad::window::next_frame;

use pen::{Pen, VIEW};

/// What is drawn, from back to front.
#[derive(SystemSet)]
enum Layer {
    Camera,
    Field,
    Sparks,
    Hud,
    Menu,
}

pub fn run(app: App) -> Result<(), BoxError> {
    let mut conf = Conf::default();
    conf.miniquad_conf.window_title = "Arena".into();
    (conf.miniquad_conf.window_width, conf.miniquad_conf.window_height) = VIEW.as_ivec2().into();
    conf.miniquad_conf.high_dpi = true;

    // A panic is how macroquad says that it cannot open a window.
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|panic| {
        let cause = panic.payload_as_str().unwrap_or("no cause was given");
        crate::fail(&format!("cannot open a window ({cause}). Without a display, try --headless").into());
    }));
    macroquad::Window::from_config(conf, async move {
        panic::set_hook(usual_hook);
        play(app).await.unwrap_or_else(|error| crate::fail(&error));
    });
    Ok(())
}

async fn play(mut app: App) -> Result<(), BoxError> {
    app.insert_non_send(Pen::new()?)
        .order_sets(Render, (Layer::Camera, Layer::Field, Layer::Sparks, Layer::Hud, Layer::Menu))
        .add_plugin(controls::plugin)
        .add_plugin(scene::plugin)
        .add_plugin(sparks::plugin)
        .add_plugin(hud::plugin)
        .add_plugin(menu::plugin);
    while !app.world().has_resource::<menu::Quit>() {
        app.world_mut().get_non_send_mut::<Pen>()?.begin();
        app.update(Duration::try_from_secs_f32(get_frame_time()).unwrap_or_default())?;
        app.world_mut().get_non_send_mut::<Pen>()?.flush();
        next_frame().await;
    }
    Ok(())
}

//! Draws the screen. It only reads the manager, so it works the same while that is frozen.

use ecs::prelude::*;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Clear, Padding, Paragraph, Wrap};

use super::app::{App, Mode};
use crate::model::{
    EquippedBy, Fighter, Gear, Glyph, Health, Log, Lying, Map, Outcome, Point, Progress, Sight, Standing,
    Tint,
};
use crate::rules::PACK_SIZE;

const HELP: &str = "\
h j k l, arrows  walk, fight, talk
y u b n          diagonally
.  wait          >  take the stairs
g  pick up       x  look
i  use an item   d  drop an item
z  undo          p  pause
S  save          L  load
q  quit";

impl App {
    /// Draws the whole screen. It is made for 80 by 24, and the map scrolls in a smaller one.
    pub fn draw(&self, frame: &mut Frame) -> ecs::Result<()> {
        let Some(address) = &self.inspector else { return self.draw_game(frame, frame.area()) };
        let [top, rest] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(frame.area());
        frame.render_widget(format!("Inspect this game at {address}").cyan(), top);
        // An edit can take away what is drawn, such as the hero.
        if let Err(error) = self.draw_game(frame, rest) {
            frame.render_widget(Clear, rest);
            frame.render_widget(wrapped(format!("This state cannot be drawn: {error}")).yellow(), rest);
        }
        Ok(())
    }

    fn draw_game(&self, frame: &mut Frame, area: Rect) -> ecs::Result<()> {
        let rows = [
            Constraint::Length(1),
            Constraint::Max(Map::HEIGHT as u16),
            Constraint::Min(3),
            Constraint::Length(1),
        ];
        let [status, map, log, hint] = Layout::vertical(rows).areas(area);
        let map = Rect { width: map.width.min(Map::WIDTH as u16), ..map };

        frame.render_widget(self.status()?, status);
        let focus_is_left = self.draw_map(frame, map)?;
        frame.render_widget(self.hint()?.reversed(), hint);
        match &self.notice {
            Some(notice) => frame.render_widget(wrapped(notice.as_str()).yellow(), log),
            None => self.draw_log(frame, log)?,
        }

        if let Some((title, text)) = self.panel()? {
            let block = Block::bordered().title(format!(" {title} ")).padding(Padding::horizontal(1));
            let width = (map.width / 2).max(36).min(map.width);
            let x = if focus_is_left { map.right() - width } else { map.x };
            let area = Rect { x, width, ..map };
            frame.render_widget(Clear, area);
            frame.render_widget(wrapped(text).block(block), area);
        }
        Ok(())
    }

    fn status(&self) -> ecs::Result<Line<'_>> {
        let (world, hero) = (self.game.world(), self.game.hero()?);
        let (Health { now, max }, fighter) = world.query::<(&Health, &Fighter)>().get(hero)?;
        let gear =
            world.sources::<EquippedBy>(hero).filter_map(|(item, _)| world.get_component::<Gear>(item).ok());
        let Fighter { attack, defense } = fighter.with(gear);
        let Progress { seed, depth, turn, .. } = self.game.progress()?;
        Ok(Line::from_iter([
            format!("HP {now}/{max}").fg(if *now <= max / 3 { Color::LightRed } else { Color::LightGreen }),
            format!("  Attack {attack}  Defense {defense}  Level {depth}  Turn {turn}  Seed {seed}").into(),
        ]))
    }

    fn hint(&self) -> ecs::Result<Line<'_>> {
        Ok(Line::from(match (self.mode, self.game.progress()?.outcome) {
            (Mode::ChooseToUse | Mode::ChooseToDrop, _) => "Press an item's letter, or Esc.",
            (Mode::Look(_), _) => "x next  X previous  Esc close",
            (Mode::Help, _) => "Press any key.",
            (Mode::ConfirmQuit | Mode::Quit, _) => "Quit, and lose what is not saved? y/n",
            _ if self.game.world().is_frozen() => "PAUSED  p go on  x look  S save  q quit",
            (_, Some(Outcome::Won)) => "YOU HAVE WON  q quit",
            (_, Some(Outcome::Died)) => "YOU HAVE DIED  z undo  L load  q quit",
            (_, None) => "? help  g pick up  i use  d drop  x look  z undo  p pause  S save  q quit",
        }))
    }

    /// Says whether the hero, or what is looked at, is in the left half.
    fn draw_map(&self, frame: &mut Frame, area: Rect) -> ecs::Result<bool> {
        let world = self.game.world();
        let (map, sight) = (world.get_resource::<Map>()?, world.get_resource::<Sight>()?);
        let &Standing(hero) = world.get_component(self.game.hero()?)?;
        let looked_at = match self.mode {
            // What has no place is in the pack.
            Mode::Look(entity) => Some(place(world, entity).unwrap_or(hero)),
            _ => None,
        };
        let focus = looked_at.unwrap_or(hero);
        let (width, height) = (i32::from(area.width), i32::from(area.height));
        let corner = Point(
            (focus.0 - width / 2).clamp(0, Map::WIDTH - width),
            (focus.1 - height / 2).clamp(0, Map::HEIGHT - height),
        );

        for cell in area.positions() {
            let at = corner + Point((cell.x - area.x).into(), (cell.y - area.y).into());
            let ground = Span::from(map.tile(at).symbol().to_string());
            let span = if sight.0.contains(&at) {
                match world.find_one(&Standing(at)).or_else(|| world.find_one(&Lying(at))) {
                    Some(entity) => glyph(world, entity)?,
                    None => ground,
                }
            } else if map.is_explored(at) {
                ground.dark_gray()
            } else {
                continue;
            };
            let span = if looked_at == Some(at) { span.reversed() } else { span };
            frame.buffer_mut().set_span(cell.x, cell.y, &span, 1);
        }
        Ok(focus.0 - corner.0 < width / 2)
    }

    /// The latest messages, with the last at the bottom once the area is full.
    fn draw_log(&self, frame: &mut Frame, area: Rect) -> ecs::Result<()> {
        let log = &self.game.world().get_resource::<Log>()?.0;
        let lines: Vec<_> =
            log.iter().flat_map(|text| textwrap::wrap(text, usize::from(area.width))).collect();
        let hidden = lines.len().saturating_sub(area.height.into());
        frame.render_widget(Text::from_iter(lines.into_iter().skip(hidden)), area);
        Ok(())
    }

    /// The title and text of the panel over the map, if this mode has one.
    fn panel(&self) -> ecs::Result<Option<(String, Text<'_>)>> {
        let world = self.game.world();
        let verb = match self.mode {
            Mode::Play | Mode::ConfirmQuit | Mode::Quit => return Ok(None),
            Mode::Help => return Ok(Some(("Keys".into(), HELP.into()))),
            Mode::Look(entity) => {
                let title = format!("{} ({entity})", world.get_component::<Name>(entity)?);
                return Ok(Some((title, describe(world, entity)?)));
            }
            Mode::ChooseToUse => "Use",
            Mode::ChooseToDrop => "Drop",
        };
        let pack = self.game.pack()?;
        let line = |(letter, &item)| {
            let name = world.get_component::<Name>(item)?;
            let state = if world.target::<EquippedBy>(item).is_some() { " (equipped)" } else { "" };
            Ok(Line::from_iter([
                format!("{letter}  ").into(),
                glyph(world, item)?,
                format!(" {name}{state}").into(),
            ]))
        };
        let lines = ('a'..='z').zip(&pack).map(line).collect::<ecs::Result<Text>>()?;
        let text = if pack.is_empty() { "Your pack is empty.".into() } else { lines };
        Ok(Some((format!("{verb} what? {}/{PACK_SIZE}", pack.len()), text)))
    }
}

/// An entity's components and links, whatever their types: a new one shows up here by itself.
fn describe(world: &EntityManager, entity: Entity) -> ecs::Result<Text<'static>> {
    let components = world.get_all_components_on_entity(entity)?;
    let mut text: Text = components.map(|component| format!("{component:?}")).collect();
    for (relation, target) in world.get_all_relations_on_entity(entity)? {
        let name = world.get_component::<Name>(target).map_or("", Name::as_str);
        text.push_line(format!("{relation} {name} ({target})"));
    }
    Ok(text)
}

fn wrapped<'a>(text: impl Into<Text<'a>>) -> Paragraph<'a> {
    Paragraph::new(text).wrap(Wrap { trim: false })
}

fn place(world: &EntityManager, entity: Entity) -> Option<Point> {
    let standing = world.get_component::<Standing>(entity).map(|at| at.0);
    standing.or_else(|_| world.get_component::<Lying>(entity).map(|at| at.0)).ok()
}

fn glyph(world: &EntityManager, entity: Entity) -> ecs::Result<Span<'static>> {
    let Glyph(symbol, tint) = world.get_component(entity)?;
    Ok(symbol.to_string().bold().fg(match tint {
        Tint::White => Color::Reset,
        Tint::Gray => Color::Gray,
        Tint::Red => Color::LightRed,
        Tint::Green => Color::LightGreen,
        Tint::Yellow => Color::Yellow,
        Tint::Magenta => Color::LightMagenta,
        Tint::Cyan => Color::LightCyan,
    }))
}

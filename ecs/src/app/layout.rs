//! The phases that an app knows, and the order that their places give.
//!
//! Places are resolved only when the app is checked, so plugins can be added in any order.

use alloc::format;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};

use super::settings::Settings;
use super::{AppError, FixedUpdate, Phase, PostUpdate, PreUpdate, Render, Startup, Update};
use crate::Schedule;

/// When a phase runs. Numbers are positions in [`Phases::entries`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    BuiltIn,
    Before(usize),
    After(usize),
    OnDemand,
}

pub(super) struct PhaseEntry {
    type_id: TypeId,
    pub name: &'static str,
    /// `None` until it is added.
    place: Option<Place>,
    pub schedule: Schedule,
}

/// The phases that have systems, in the order in which they run.
#[derive(Default)]
pub(super) struct Layout {
    pub startup: Vec<usize>,
    pub before_steps: Vec<usize>,
    pub step: Vec<usize>,
    pub after_steps: Vec<usize>,
}

pub(super) struct Phases {
    /// The six built-in ones come first, in their order.
    pub entries: Vec<PhaseEntry>,
}

impl Phases {
    pub fn new(settings: &Settings) -> Self {
        let mut phases = Self { entries: Vec::new() };
        phases.index_of(&Startup, settings);
        phases.index_of(&PreUpdate, settings);
        phases.index_of(&FixedUpdate, settings);
        phases.index_of(&Update, settings);
        phases.index_of(&PostUpdate, settings);
        phases.index_of(&Render, settings);
        phases.entries.iter_mut().for_each(|entry| entry.place = Some(Place::BuiltIn));
        phases
    }

    pub fn find<P: Phase>(&self, phase: &P) -> Option<usize> {
        self.entries.iter().position(|entry| entry.type_id == TypeId::of::<P>() && entry.name == phase.name())
    }

    /// The position of a phase, which gets an entry if it has none.
    pub fn index_of<P: Phase>(&mut self, phase: &P, settings: &Settings) -> usize {
        self.find(phase).unwrap_or_else(|| {
            let name = phase.name();
            let schedule = settings.schedule(format!("{} {name}", type_name::<P>()));
            self.entries.push(PhaseEntry { type_id: TypeId::of::<P>(), name, place: None, schedule });
            self.entries.len() - 1
        })
    }

    /// Gives a phase its place. Any other place is preferred to [`Place::OnDemand`].
    pub fn place(&mut self, index: usize, place: Place) -> Result<(), AppError> {
        let entry = &mut self.entries[index];
        match entry.place {
            None | Some(Place::OnDemand) => entry.place = Some(place),
            Some(old) if old == place || place == Place::OnDemand => {}
            Some(_) => return Err(AppError::PhaseAddedTwice { phase: entry.name }),
        }
        Ok(())
    }

    /// Appends a phase to `order`, between those that are placed before and after it.
    fn append_with_neighbours(&self, index: usize, order: &mut Vec<usize>) {
        let placed =
            |place| (0..self.entries.len()).filter(move |&other| self.entries[other].place == Some(place));
        placed(Place::Before(index)).for_each(|other| self.append_with_neighbours(other, order));
        order.push(index);
        placed(Place::After(index)).for_each(|other| self.append_with_neighbours(other, order));
    }

    /// The four lists of a [`Layout`], with the empty phases still in them.
    fn groups(&self) -> [Vec<usize>; 4] {
        [0..1, 1..2, 2..3, 3..6].map(|built_in| {
            let mut order = Vec::new();
            built_in.for_each(|index| self.append_with_neighbours(index, &mut order));
            order
        })
    }

    /// Every phase: in the order of a first frame, and then the others.
    pub fn in_order(&self) -> impl Iterator<Item = &PhaseEntry> {
        let mut order = self.groups().concat();
        let others: Vec<_> = (0..self.entries.len()).filter(|index| !order.contains(index)).collect();
        order.extend(others);
        order.into_iter().map(|index| &self.entries[index])
    }

    pub fn layout(&self) -> Result<Layout, AppError> {
        if let Some(entry) = self.entries.iter().find(|entry| entry.place.is_none()) {
            return Err(AppError::PhaseNotAdded { phase: entry.name });
        }
        let mut groups = self.groups();
        for (index, entry) in self.entries.iter().enumerate() {
            if let Some(Place::Before(other) | Place::After(other)) = entry.place
                && !groups.iter().any(|group| group.contains(&index))
            {
                return Err(AppError::PhaseHasNoPlace {
                    phase: entry.name,
                    beside: self.entries[other].name,
                });
            }
        }
        groups.iter_mut().for_each(|group| group.retain(|&index| !self.entries[index].schedule.is_empty()));
        let [startup, before_steps, step, after_steps] = groups;
        Ok(Layout { startup, before_steps, step, after_steps })
    }
}

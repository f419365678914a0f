//! The types of a session, in the form that GGRS takes them.

use std::fmt::{self, Debug};
use std::hash::Hash;
use std::marker::PhantomData;
use std::net::SocketAddr;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A [`ggrs::Config`] for the input `I` and the address `A`, which predicts that a player repeats the last input.
///
/// For another predictor, implement that trait yourself. Its `State` is not used.
pub struct Config<I, A = SocketAddr>(PhantomData<fn() -> (I, A)>);

impl<I, A> ggrs::Config for Config<I, A>
where
    I: Copy + PartialEq + Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    A: Clone + Eq + Hash + Debug + Send + Sync + 'static,
{
    type Input = I;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = A;
}

impl<I, A> Debug for Config<I, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Config")
    }
}

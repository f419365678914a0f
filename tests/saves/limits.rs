//! A save that a load would refuse for its size says which limit to raise.

use ecs::{Loader, Saver};

use crate::game;
use crate::{FORMATS, assert_says, saved};

#[test]
fn a_saver_and_a_loader_agree_on_the_size_to_the_byte() -> ecs::Result<()> {
    let mut world = game::world(0)?;
    for format in FORMATS {
        let (size, mut bytes) = (saved(&world, format).len() as u64, Vec::new());
        let error = Saver::new().max_bytes(size - 1).save(&world, &mut bytes, format).unwrap_err();
        assert_says(error, &["`Saver::max_bytes`", &format!("`Loader::max_bytes` to at least {size}")]);
        assert!(bytes.is_empty());

        Saver::new().max_bytes(size).save(&world, &mut bytes, format)?;
        assert!(Loader::new().max_bytes(size - 1).load_from(&mut world, &bytes[..]).is_err());
        Loader::new().max_bytes(size).load_from(&mut world, &bytes[..])?;
    }
    Ok(())
}

#[test]
fn a_gap_in_the_ids_past_the_default_limit_is_saved_once_the_limit_is_raised() -> ecs::Result<()> {
    let text = r#"{"entities": [{"id": "1100001v1", "components": {}}], "allocator": {"free": ["0v2"]}}"#;
    let mut loader = Loader::new().max_id_gap(1_100_000);
    let world = loader.load(text.as_bytes())?;
    for format in FORMATS {
        let mut bytes = Vec::new();
        assert_says(world.save(&mut bytes, format).unwrap_err(), &["max_id_gap` to at least 1100000"]);
        Saver::new().max_id_gap(1_100_000).save(&world, &mut bytes, format)?;
        assert_eq!(loader.load(&bytes[..])?.checksum()?, world.checksum()?);
    }
    Ok(())
}

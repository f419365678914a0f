//! A game outside the checkout, for `.ci/package`: the packaged inspector has its page, and SQLite.

use std::io::Write;
use std::net::TcpStream;

use ecs::prelude::*;

fn main() -> Result<(), ecs::BoxError> {
    let mut world = EntityManager::new();
    world.spawn(Name::new("orc"))?;
    assert_eq!(ecs_inspect::sql(&world, "SELECT name FROM entities")?.rows(), [["orc".into()]]);

    let inspector = ecs_inspect::Inspector::new().port(0).serve()?;
    let mut stream = TcpStream::connect(inspector.address())?;
    stream.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
    let reply = std::io::read_to_string(stream)?;
    assert!(reply.starts_with("HTTP/1.1 200") && reply.contains("<script"), "{reply}");
    Ok(())
}

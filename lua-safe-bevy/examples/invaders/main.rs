//! Invaders in the terminal: `cargo run --example invaders`. Its rules are in `assets/`, and a mod is
//! in `mods/`. Save a script while you play, and it reloads.

mod game;

use bevy_app::App;
use bevy_ecs::message::Messages;
use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue, style::Print};
use game::Keys;
use lua_safe_bevy::ScriptError;
use std::io::{self, Write};
use std::time::Duration;

/// Gives the terminal back, also after a panic.
struct Screen;

impl Drop for Screen {
    fn drop(&mut self) {
        _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}

fn main() -> io::Result<()> {
    // The screen is the game's, so errors are shown below the field and not logged.
    tracing_subscriber::fmt().with_writer(io::sink).init();
    let (mut app, mut out) = (game::app(), io::stdout());
    terminal::enable_raw_mode()?;
    let _screen = Screen;
    execute!(out, EnterAlternateScreen, cursor::Hide)?;
    let mut note = "left and right move, space fires, q quits".to_owned();
    while read_keys(&mut app)? {
        app.update();
        let error = app.world_mut().resource_mut::<Messages<ScriptError>>().drain().last();
        note = error.map_or(note, |error| error.text.replace(char::is_control, " "));
        for (row, line) in (0..).zip(game::picture(app.world_mut()).iter().chain([&note])) {
            queue!(out, cursor::MoveTo(0, row), Print(line), Clear(ClearType::UntilNewLine))?;
        }
        out.flush()?;
        std::thread::sleep(Duration::from_millis(16));
    }
    Ok(())
}

/// Says whether to go on.
fn read_keys(app: &mut App) -> io::Result<bool> {
    let mut keys = Keys::default();
    while event::poll(Duration::ZERO)? {
        let Event::Key(key) = event::read()? else { continue };
        match key.code {
            _ if key.is_release() => {}
            KeyCode::Left => keys.left = true,
            KeyCode::Right => keys.right = true,
            KeyCode::Char(' ') => keys.fire = true,
            KeyCode::Char('q') | KeyCode::Esc => return Ok(false),
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Ok(false),
            _ => {}
        }
    }
    app.insert_resource(keys);
    Ok(true)
}

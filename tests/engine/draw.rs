//! The commands that scripts draw with.

use crate::support::{Label, with_engine};
use lua_safe::engine::DrawBuffer;

#[test]
fn the_host_takes_what_scripts_draw_in_the_order_of_the_layers() {
    let script = "
        for _, layer in ipairs { 'GUIDraw', 'PostDraw', 'Draw' } do
            Hooks:Add(layer, 1, function(_, buffer) kept = buffer buffer:Add { text = layer } end)
        end
        Hooks:Add('Draw', 2, function(_, buffer) buffer:Add { text = 'fine' } buffer:Add { text = 5 } end)";
    with_engine(script, |s, engine, failures| {
        let mut buffer = DrawBuffer::<Label>::new(s, engine.hooks())?;
        for _ in 0..2 {
            let texts: Vec<_> = buffer.draw(s)?.iter().map(|label| label.text.as_str()).collect();
            assert_eq!(texts, ["Draw", "fine", "PostDraw", "GUIDraw"]);
            assert_eq!(buffer.layers().map(<[_]>::len), [2, 1, 1]);
        }
        let report = failures.take().concat();
        assert!(report.contains("game.lua:5: bad argument #1 to 'Add' (at text:"), "{report}");
        let error = s.run("kept:Add { text = 'late' }").unwrap_err();
        assert!(error.to_string().contains("only during Draw"));
        assert!(s.run("kept.Add = print").is_err());
        Ok(())
    });
}

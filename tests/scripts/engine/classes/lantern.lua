Lantern = ScriptObject()
function Lantern:Start() self.is_lit = true end

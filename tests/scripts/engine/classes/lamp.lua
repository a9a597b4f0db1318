-- For objects_come_from_files.lua.
lamp_file_runs = (lamp_file_runs or 0) + 1
Lamp = ScriptObject()
function Lamp:Start() self.is_lit = true end

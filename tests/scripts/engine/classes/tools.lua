-- For objects_in_the_forms_of_urho3d.lua.
local Saw, Axe = ScriptObject(), ScriptObject()
Saw.kind, Axe.kind = "saw", "axe"
return { Saw = Saw, Axe = Axe }

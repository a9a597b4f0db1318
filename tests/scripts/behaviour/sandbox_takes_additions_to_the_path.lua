-- Many scripts add to the paths before they require anything. In the sandbox that opens no file.
assert(package.path == "" and package.cpath == "")
package.path = "./?.lua;" .. package.path
package.cpath = package.cpath .. ";./?.so"
local found, message = pcall(require, "absent")
assert(not found and not message:find("./absent", 1, true), message)
print("ok")

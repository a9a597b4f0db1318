-- Any byte may follow '%' in os.date, and no field of os.time wraps.
assert(os.date("!%Y-%m-%d %H:%M:%S|%k|%l|%P|%s", 86400 + 13 * 3600) == "1970-01-02 13:00:00|13| 1|pm|133200")
assert(os.date("!%Q%E\0%", 0) == "%Q%E\0%")
for byte = 0, 255 do assert(type(os.date("!%" .. string.char(byte), 0)) == "string") end
for _, field in ipairs({ "sec", "min", "hour", "day", "month", "year" }) do
  local date = { year = 2000, month = 1, day = 1 }
  date[field] = 2 ^ 32 + 1
  assert(select(2, pcall(os.time, date)):find("'" .. field .. "' is out of range"))
end
assert(os.difftime(2 ^ 70, 2 ^ 69) == 2 ^ 69)
print("ok")

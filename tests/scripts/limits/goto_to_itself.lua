-- expect: time
-- A jump to itself is stopped.
::again:: goto again

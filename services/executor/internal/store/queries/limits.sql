-- name: LimitsAll :many
SELECT * FROM limits;

-- name: LimitHit :exec
-- With no stated reset, each probe that fails doubles the wait, from 15 seconds to half an hour. Sessions that meet
-- the limit together count once.
INSERT INTO limits (profile, until, strikes, reason)
VALUES (@profile, greatest(@resets_at::timestamptz, now() + CASE WHEN @resets_at::timestamptz > now() THEN interval '0' ELSE interval '15 seconds' END), 1, @reason)
ON CONFLICT (profile) DO UPDATE SET
    reason = excluded.reason,
    strikes = limits.strikes + (limits.until <= now())::integer,
    until = CASE
        WHEN @resets_at::timestamptz > now() THEN @resets_at::timestamptz
        WHEN limits.until > now() THEN limits.until
        ELSE now() + least(interval '15 seconds' * 2 ^ least(limits.strikes, 10), interval '30 minutes')
    END;

-- name: LimitLift :exec
-- A session that ends well while the wait still runs began before the limit, and says nothing about it.
DELETE FROM limits WHERE profile = @profile AND until <= now();

"""memcounter as a service: installed, watched, secured, and among clients that misbehave."""

# Usage: ruby rack_attack.rb PORT. A throttle and a ban by Rack::Attack.
require 'json'
require 'redis'
require 'active_support/all'
require 'rack/attack'

# Its windows are counted from 1970, so a long one does not end during the test.
PERIOD = 1_000_000_000

Rack::Attack.throttle('req/ip', limit: 2, period: PERIOD) { |req| req.ip if req.path == '/' }
Rack::Attack.blocklist('logins') do |req|
  Rack::Attack::Allow2Ban.filter(req.ip, maxretry: 2, findtime: PERIOD, bantime: 3600) do
    req.path == '/login'
  end
end
site = Rack::MockRequest.new(Rack::Attack.new(->(_) { [200, {}, ['hello']] }))
visit = ->(path, times) { Array.new(times) { site.get(path, 'REMOTE_ADDR' => '127.0.0.1').status } }

Rack::Attack.cache.store = Redis.new(url: "redis://127.0.0.1:#{ARGV[0]}")
seen = { throttle: visit['/', 5], ban: visit['/login', 3] }
Rack::Attack.reset!
puts JSON.generate(seen.merge(after_reset: visit['/', 1]))

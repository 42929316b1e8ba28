// Reports each page that is shown to the address that this script came from.
// It is served without its lines of comment and the spaces around its signs, and is meant to stay near 1 KB.
((page, on) => {
    const queue = self.memcounter || [];
    // Turbo and htmx run a page's scripts again.
    if (!Array.isArray(queue)) return;
    self.memcounter = { push: (name) => queue.push(name) };

    const endpoint = page.currentScript.src;
    let url, referrer = page.referrer, timer, isOwner;

    // Only the owner's browser ever stores anything. One that blocks storage throws.
    const ask = () => {
        try {
            if (location.hash == '#memcounter') {
                localStorage.memcounter = +confirm('Leave this browser out of the statistics?');
            }
            isOwner = +localStorage.memcounter;
        } catch {}
    };
    const send = (event) => isOwner || fetch(endpoint, {
        method: 'POST', keepalive: true, credentials: 'omit',
        body: JSON.stringify({ url, referrer, event, note: page.querySelector('meta[name=memcounter]')?.content }),
    }).catch(() => {});

    // A new address waits a moment, since a redirect may replace it. Turbo marks the page as busy until then.
    const flush = () => {
        if (timer) send();
        timer = clearTimeout(timer);
    };
    const wait = () => timer = setTimeout(() => page.documentElement.ariaBusy ? wait() : flush(), 100);
    const move = (isReplaced) => {
        // Anchors are no pages. Nor is a query that is replaced, as a search field does on each key.
        const end = isReplaced ? /[?#]/ : '#';
        if (location.href.split(end)[0] != url.split(end)[0] && !(isReplaced && timer)) {
            flush();
            referrer = url;
            wait();
        }
        url = location.href;
    };

    const start = () => {
        ask();
        url = location.href;
        if (!(performance.getEntriesByType('navigation')[0]?.responseStatus > 399)) send();
        queue.forEach(memcounter.push = (name) => { flush(); send(name); });
        for (const name of ['pushState', 'replaceState']) {
            const original = history[name];
            history[name] = (...parts) => {
                original.apply(history, parts);
                move(name[0] == 'r');
            };
        }
        on('popstate', () => move());
        on('hashchange', ask);
        on('pagehide', flush);
        on('pageshow', (event) => {
            if (event.persisted) {
                referrer = url;
                send();
            }
        });
    };
    page.prerendering ? page.addEventListener('prerenderingchange', start) : start();
})(document, addEventListener);

// Tells the middleware that the script will count the page that Turbo, htmx 2, htmx 4 or Inertia is about to fetch.
for (const name of ['turbo:before-fetch-request', 'htmx:configRequest', 'htmx:config:request', 'inertia:before']) {
    document.addEventListener(name, ({ detail }) => {
        const request = detail.fetchOptions || detail.ctx?.request || detail.visit || detail;
        // Another host may not allow the header.
        if (new URL(request.path || request.action || '', location).origin == location.origin) {
            request.headers['X-Memcounter'] = 'script';
        }
        // These two keep the head, and its note would pass for a page that differs only in its query.
        if (detail.visit || request.headers['HX-Boosted']) {
            document.head.querySelector('meta[name=memcounter]')?.remove();
        }
    });
}

// The page works without this script, which reads out the chart, renews the live count and keeps the keyboard's place.

// On Back, a browser would keep what was typed later above this page's figures.
addEventListener('pageshow', () => [...document.forms].forEach((form) => form.reset()));

// A key that leads to another page names its part of this one in the address, and the focus goes on there.
let usesKeys = false;
addEventListener('keydown', () => usesKeys = true, true);
addEventListener('pointerdown', () => usesKeys = false, true);
const withPlace = (url, element) => {
    // A form's property "id" would be its field of that name.
    const part = usesKeys && element.closest('[id]')?.getAttribute('id');
    return url.split('#')[0] + (part ? `#${encodeURIComponent(part)}` : '');
};
addEventListener('submit', ({ target: form }) => form.action = withPlace('?', form));
addEventListener('click', ({ target }) => {
    const link = target.closest('a[href^="?"]');
    link?.setAttribute('href', withPlace(link.getAttribute('href'), link));
});
const resume = () => {
    const part = [':target', '#filters', '#periods'].map((where) => document.querySelector(where)).find(Boolean);
    const first = ['[aria-current]', 'tbody a', '[type=search]', 'a, button'].map((kind) => part?.querySelector(kind));
    (first.find(Boolean) ?? part)?.focus();
};
addEventListener('hashchange', resume);
addEventListener('load', () => location.hash && resume());

const live = document.getElementById('live');
if (live) {
    const renew = async () => {
        if (document.hidden) {
            return;
        }
        // The header keeps a framework from taking this for the page to return to after a login.
        const options = { headers: { 'X-Requested-With': 'XMLHttpRequest' }, redirect: 'error' };
        const answer = await fetch(live.dataset.url, options).catch(() => null);
        live.textContent = answer?.ok ? await answer.text()
            : answer?.status === 503 ? 'Views are not being counted' : 'Reload for the live count';
        live.classList.toggle('stopped', !answer?.ok);
    };
    const repeat = () => setTimeout(() => renew().finally(repeat), 10_000);
    repeat();
    document.addEventListener('visibilitychange', renew);
}

const chart = document.getElementById('chart');
if (chart) {
    const bars = [...chart.querySelectorAll('g')];
    const link = document.getElementById('open');
    let chosen = bars.length - 1;
    let press = null;

    const choose = (index) => {
        bars[chosen].classList.remove('chosen');
        chosen = Math.max(0, Math.min(bars.length - 1, index));
        bars[chosen].classList.add('chosen');
        document.getElementById('reading').textContent = bars[chosen].dataset.reading;
        link.href = bars[chosen].dataset.url;
        link.hidden = !bars[chosen].dataset.url;
        chart.ariaValueNow = chosen + 1;
        chart.ariaValueText = bars[chosen].dataset.reading;
    };
    const point = (event) => {
        const box = chart.querySelector('svg').getBoundingClientRect();
        choose(Math.floor((event.clientX - box.left) / box.width * bars.length));
    };
    const open = () => link.hidden || location.assign(withPlace(bars[chosen].dataset.url, chart));

    chart.addEventListener('focus', () => choose(chosen));
    chart.addEventListener('pointermove', (event) => {
        point(event);
        if (press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 8) {
            press = null;
        }
    });
    // A finger cannot hover, so its first tap reads a bar, and a second one opens it.
    chart.addEventListener('pointerdown', (event) => {
        const wasRead = chart.querySelector('.chosen');
        point(event);
        press = event.button === 0 && (event.pointerType === 'mouse' || wasRead === bars[chosen]) ? event : null;
    });
    chart.addEventListener('pointerup', () => press && open());
    chart.addEventListener('pointerleave', () => press = null);
    chart.addEventListener('keydown', (event) => {
        const index = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: bars.length - 1 }[event.key];
        if (event.key === 'Enter') {
            open();
        } else if (index !== undefined && !event.altKey && !event.metaKey) {
            event.preventDefault();
            choose(index);
        }
    });
}

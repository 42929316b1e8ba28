// The page works without this script, which names countries and languages and reads out the chart.

for (const element of document.querySelectorAll('[data-code]')) {
    const names = new Intl.DisplayNames('en', { type: element.dataset.code, languageDisplay: 'standard' });
    element.textContent = names.of(element.textContent);
}

// On Back, a browser would keep the dates that were typed later above this page's figures.
addEventListener('pageshow', () => document.forms[0]?.reset());

const chart = document.getElementById('chart');
if (chart) {
    const bars = [...chart.querySelectorAll('g')];
    let chosen = bars.length - 1;

    const choose = (index) => {
        bars[chosen].classList.remove('chosen');
        chosen = Math.max(0, Math.min(bars.length - 1, index));
        bars[chosen].classList.add('chosen');
        document.getElementById('reading').textContent = bars[chosen].dataset.reading;
        chart.ariaValueNow = chosen + 1;
        chart.ariaValueText = bars[chosen].dataset.reading;
    };
    const point = (event) => {
        const box = chart.querySelector('svg').getBoundingClientRect();
        choose(Math.floor((event.clientX - box.left) / box.width * bars.length));
    };
    const open = () => bars[chosen].dataset.url && location.assign(bars[chosen].dataset.url);

    chart.addEventListener('focus', () => choose(chosen));
    chart.addEventListener('pointerdown', point);
    chart.addEventListener('pointermove', point);
    // A finger cannot hover, so its tap only reads a bar.
    chart.addEventListener('pointerup', (event) => event.pointerType === 'mouse' && event.button === 0 && open());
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

// Dates stay text, so the browser's own time zone cannot move a day.
const canvas = document.getElementById('daily');
const days = JSON.parse(canvas.dataset.days);
const series = (figure) => Object.values(days).map((day) => day[figure]);

new Chart(canvas, {
    type: 'bar',
    data: {
        labels: Object.keys(days),
        datasets: [
            { label: 'Deduplicated views', data: series('deduplicated'), backgroundColor: '#0b62c4' },
            { label: 'Views', data: series('views'), backgroundColor: '#a9cbf2' },
        ],
    },
    options: {
        animation: false,
        maintainAspectRatio: false,
        datasets: { bar: { grouped: false, maxBarThickness: 80 } },
        interaction: { mode: 'index', intersect: false },
        plugins: { legend: { align: 'end', reverse: true, labels: { boxWidth: 12 } } },
        scales: {
            x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
            y: { beginAtZero: true, ticks: { precision: 0 } },
        },
    },
});

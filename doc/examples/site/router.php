<?php

declare(strict_types=1);

namespace Example;

require __DIR__ . '/../../../src/php/autoload.php'; // with Composer: vendor/autoload.php
require __DIR__ . '/app.php';
require __DIR__ . '/tracking.php';
require __DIR__ . '/statistics.php';

$path = strtok($_SERVER['REQUEST_URI'], '?');

if ($path === '/') {
    track('home');
    render('home', 'Kitchen notes');
} elseif (preg_match('~^/posts/([0-9]+)$~D', $path, $match) === 1 && isset(POSTS[$match[1]])) {
    track('post', (int) $match[1]);
    render('post', POSTS[$match[1]]);
} elseif ($path === '/stats') {
    showStatistics(); // a real site would ask for a login first
} elseif ($path === '/chart.js') {
    header('Content-Type: text/javascript');
    readfile(getenv('CHART_JS'));
} else {
    return false; // PHP's server looks in public/
}

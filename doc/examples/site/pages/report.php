<?php

declare(strict_types=1);

namespace Example;

['current' => $current, 'previous' => $previous] = $report['comparison'];

?>
<div class="cards">
    <div class="figures">
        <?php foreach (['views' => 'Views', 'deduplicated' => 'Deduplicated views'] as $figure => $name) : ?>
            <section id="<?= html($figure) ?>">
                <h2><?= html($name) ?></h2>
                <strong><?= number_format($current[$figure]) ?></strong>
                <small>
                    <?= html(change($current[$figure], $previous[$figure])) ?>
                    <?= number_format($previous[$figure]) ?>
                    from <?= html($previous['from']) ?> to <?= html($previous['to']) ?>
                </small>
            </section>
        <?php endforeach ?>
        <small>A deduplicated view is a visitor's first view of a post on a day.</small>
    </div>

    <section class="chart">
        <canvas id="daily" role="img" aria-label="Views and deduplicated views by day"
                data-days="<?= html(json_encode($report['daily'])) ?>"></canvas>
    </section>

    <?php
    [$key, $heading, $labels] = ['post', 'Top posts', POSTS];
    $rows = array_column($report['top'], null, 'id');
    require __DIR__ . '/table.php';

    foreach ($report['breakdowns'] as $key => $rows) {
        [$heading, $labels] = [BREAKDOWNS[$key], []];
        require __DIR__ . '/table.php';
    }
    ?>
</div>
<script src="/chart.js"></script>
<script src="/daily.js"></script>

<?php

declare(strict_types=1);

namespace Example;

?>
<section id="by-<?= html($key) ?>">
    <table>
        <thead><tr><th><?= html($heading) ?></th><th>Views</th><th>Deduplicated</th></tr></thead>
        <tbody>
            <?php foreach (array_slice($rows, 0, 6, true) as $value => $row) : ?>
                <tr>
                    <td>
                        <a href="<?= html(statisticsUrl([$key => $value] + $filter)) ?>">
                            <?= html($labels[$value] ?? $value) ?>
                        </a>
                    </td>
                    <td><?= number_format($row['views']) ?></td>
                    <td><?= number_format($row['deduplicated']) ?></td>
                </tr>
            <?php endforeach ?>
        </tbody>
    </table>
    <?php if ($rows === []) : ?>
        <small>No views</small>
    <?php endif ?>
</section>

import 'uplot/dist/uPlot.min.css';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import UPlot from 'uplot';
import { formatCount } from '../shared/format.ts';

const HEIGHT = 220;
const compact = new Intl.NumberFormat(undefined, { notation: 'compact', maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const calendar = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: 'numeric',
  hourCycle: 'h23',
});
const darkness = matchMedia('(prefers-color-scheme: dark)');

interface Props {
  title: string;
  /** What the picture says, for those who cannot see it. */
  summary: string;
  /** Says why the lines have gaps, if they have any. */
  gapNote?: string;
  /** In seconds since 1970. */
  times: number[];
  lines: { label: string; colour: string; values: (number | null)[] }[];
}

function colour(name: string, alpha = ''): () => string {
  return () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim() + alpha;
}

/** Over more than half a day, the time alone would not say which day is meant. */
function formatTick({ data: [times] }: UPlot, seconds: number): string {
  return (Number(times[times.length - 1]) - Number(times[0]) > 43_200 ? calendar : clock).format(seconds * 1000);
}

function isolated(values: ArrayLike<number | null | undefined>): number[] {
  const isKnown = (index: number): boolean => typeof values[index] === 'number';
  return Array.from(values, (_, index) => index).filter(
    (index) => isKnown(index) && !isKnown(index - 1) && !isKnown(index + 1),
  );
}

export function Chart({ title, summary, gapNote, times, lines }: Props): VNode {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | null>(null);

  useEffect(() => {
    const element = box.current as HTMLDivElement;
    const axis = { stroke: colour('soft'), grid: { stroke: colour('line'), width: 1 }, ticks: { show: false } };
    const made = new UPlot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        cursor: { drag: { x: false, y: false } },
        scales: { y: { range: (_, _min, max) => [0, Math.max(4, 1.1 * (max || 0))] } },
        axes: [
          { ...axis, space: 90, size: 30, values: (self, ticks) => ticks.map((tick) => formatTick(self, tick)) },
          {
            ...axis,
            size: 44,
            values: (_, ticks) => ticks.map((tick) => (Number.isInteger(tick) ? compact.format(tick) : '')),
          },
        ],
        series: [
          { label: 'Time', value: (self, time) => (time ? formatTick(self, time) : '–') },
          ...lines.map(
            (line): UPlot.Series => ({
              label: line.label,
              stroke: colour(line.colour),
              fill: colour(line.colour, '22'),
              width: 2,
              // A reading between two gaps has no line to show it.
              points: {
                show: false,
                size: 4,
                fill: colour(line.colour),
                filter: ({ data }, index) => isolated(data[index] ?? []),
              },
              value: (_, value) => (value === null ? '–' : formatCount(value)),
            }),
          ),
        ],
      },
      undefined,
      element,
    );
    plot.current = made;
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    const redraw = (): void => made.redraw(false, true);
    darkness.addEventListener('change', redraw);
    return () => {
      darkness.removeEventListener('change', redraw);
      sizes.disconnect();
      made.destroy();
    };
  }, []);
  useEffect(() => plot.current?.setData([times, ...lines.map(({ values }) => values)]));

  return (
    <section class="card stack">
      <h2>{title}</h2>
      <div ref={box} class="chart" role="img" aria-label={summary} />
      {lines.some(({ values }) => values.includes(null)) && <p class="small soft">{gapNote}</p>}
    </section>
  );
}

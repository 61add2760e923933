import { expect } from 'chai';
import type { Locator, Page } from 'playwright-core';
import { eventually } from '../support/wait.ts';

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const link = (page: Page, name: string) => page.getByRole('link', { name, exact: true });
export const heading = (page: Page, name: string) => page.getByRole('heading', { name, exact: true });
export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });

/** Types into the fields with these labels, and presses the button. */
export async function submit(page: Page, name: string, typed: Record<string, string>) {
  for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
  await button(page, name).click();
}

/** Waits until the page, or a part of it, shows these names with these values. */
export function expectFigures(within: Page | Locator, wanted: Record<string, string>) {
  return eventually(async () => {
    const texts = await within.locator('dt, dd').allTextContents();
    const pairs = texts.flatMap((name, index) => (index % 2 === 0 ? [[name, texts[index + 1]]] : []));
    expect(Object.fromEntries(pairs)).to.include(wanted);
  });
}

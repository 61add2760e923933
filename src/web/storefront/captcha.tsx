import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

export interface Challenge {
  image: string;
  answer(text: string): void;
}

export function Captcha({ challenge }: { challenge: Challenge }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <form
      class="card stack captcha"
      onSubmit={(event) => {
        event.preventDefault();
        challenge.answer(input.current?.value.trim() ?? '');
      }}
    >
      <img src={challenge.image} alt="A captcha of four characters" />
      <label class="stack">
        Type the four characters
        <input ref={input} required maxLength={16} autocomplete="off" autocapitalize="characters" spellcheck={false} />
      </label>
      <div class="row">
        <button type="submit" class="primary">
          Continue
        </button>
        <button type="button" onClick={() => challenge.answer('')}>
          Another picture
        </button>
      </div>
    </form>
  );
}

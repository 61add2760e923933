import type { VNode } from 'preact';
import { options, place } from '../shared/page.ts';
import { ActionButton } from '../shared/parts.tsx';
import { loginUrl, signInAsGuest, signInLapsed } from './session.ts';

export function SignIn({ purpose }: { purpose: string }): VNode {
  const url = loginUrl(place.value.parts.join('/'));
  return (
    <div class="stack">
      {signInLapsed.value && (
        <p class="notice warn" role="alert">
          Your sign-in has run out, or is not valid.
        </p>
      )}
      {url && (
        <a class="button primary" href={url}>
          Sign in {purpose}
        </a>
      )}
      {options.demo && (
        <ActionButton primary={!url} act={signInAsGuest}>
          Continue as a guest
        </ActionButton>
      )}
      {!url && !options.demo && <p class="notice cool">Sign in at the shop, and follow its link here {purpose}.</p>}
    </div>
  );
}

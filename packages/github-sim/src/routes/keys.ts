import { z } from 'zod';
import { loginOf, trustGpgKey, trustSshKey } from '../git/signatures.ts';
import type { GpgKey, User } from '../model/state.ts';
import { nextId, sameName, timestamp, userNamed } from '../model/world.ts';
import { parse, type Routes, signedIn } from '../server/call.ts';
import { paged } from '../server/listing.ts';
import { created, Refusal } from '../server/reply.ts';
import type { View } from '../views/accounts.ts';

const newSshKey = z.object({ title: z.string().default(''), key: z.string().regex(/^(?:ssh|ecdsa|sk)-\S+ \S+/) });

function gpgKeyView(user: User, { id, keyId, subkeyIds, emails, armoured }: GpgKey): View {
  return {
    id,
    primary_key_id: null,
    key_id: keyId,
    raw_key: armoured,
    public_key: '',
    emails: emails.map((email) => ({ email, verified: sameName(loginOf(email) ?? '', user.login) })),
    subkeys: subkeyIds.map((key_id) => ({ primary_key_id: id, key_id })),
    can_sign: true,
    can_certify: true,
    can_encrypt_comms: false,
    can_encrypt_storage: false,
    created_at: user.createdAt,
    expires_at: null,
    revoked: false,
  };
}

export const keyRoutes: Routes = {
  'POST /user/ssh_signing_keys': async (call) => {
    const { user } = signedIn(call);
    const { title, key } = parse(call.json, 'GitSigningSshPublicKey', newSshKey);
    const added = { id: nextId(call.world), title, key: key.split(/\s/, 2).join(' '), created_at: timestamp() };
    await trustSshKey(call.world, user, added.key);
    user.sshSigningKeys = [...(user.sshSigningKeys ?? []), added];
    return created(added);
  },

  'POST /user/gpg_keys': async (call) => {
    const { user } = signedIn(call);
    const { armored_public_key } = parse(call.json, 'GpgKey', z.object({ armored_public_key: z.string() }));
    const key = await trustGpgKey(call.world, user, armored_public_key);
    if (!key) throw new Refusal(422, 'We got an error doing that.');
    const added = { ...key, id: nextId(call.world) };
    user.gpgKeys = [...(user.gpgKeys ?? []), added];
    return created(gpgKeyView(user, added));
  },

  'GET /users/{username}/ssh_signing_keys': (call) =>
    paged(call, userNamed(call.world, call.param('username')).sshSigningKeys ?? [], (key) => key),

  'GET /users/{username}/gpg_keys': (call) => {
    const user = userNamed(call.world, call.param('username'));
    return paged(call, user.gpgKeys ?? [], (key) => gpgKeyView(user, key));
  },
};

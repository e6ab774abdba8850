// Usage: node hypercore.js FOLDER SINGLES COUNT BYTES. Prints entries a second as JSON.
const { randomBytes } = require('node:crypto')
const { join } = require('node:path')
const Hypercore = require('hypercore')

const [folder, ...numbers] = process.argv.slice(2)
const [singles, count, bytes] = numbers.map(Number)
const BATCH = 1000

const payloads = (length) => Array.from({ length }, () => randomBytes(bytes))

async function rate (entries, work) {
  const started = performance.now()
  await work()
  return entries / (performance.now() - started) * 1000
}

async function open (name, key) {
  const core = new Hypercore(join(folder, name), key)
  await core.ready()
  return core
}

async function main () {
  const few = payloads(singles)
  const many = payloads(count)
  const one = await open('single')
  const single = await rate(singles, async () => {
    for (const payload of few) await one.append(payload)
  })
  const source = await open('bulk')
  const bulk = await rate(count, async () => {
    for (let at = 0; at < count; at += BATCH) await source.append(many.slice(at, at + BATCH))
  })
  // A reader with only the public key checks each block as it replicates it.
  const reader = await open('reader', source.key)
  const verify = await rate(count, async () => {
    const stream = source.replicate(true)
    stream.pipe(reader.replicate(false)).pipe(stream)
    await reader.download({ start: 0, end: count }).done()
  })
  await Promise.all([one, source, reader].map((core) => core.close()))
  console.log(JSON.stringify({ single, bulk, verify }))
}

main()

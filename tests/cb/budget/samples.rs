//! Seeded texts of every kind that is counted.

use base64::Engine;
use fastrand::Rng;

const WRITTEN: &[(&str, &str)] = &[
    (
        "prose",
        "The retry loop didn't stop, because nobody had told it what \"done\" meant.\n\nWe'll cap it at three attempts; after that, the customer's order goes to a queue (see below).\n",
    ),
    (
        "code",
        "/// Adds the tax.\npub fn total_cents(items: &[LineItem], rate: u32) -> Result<u64> {\n\tlet net = items.iter().map(|item| item.unitPrice * item.qty).sum::<u64>();\n    // Rounds half up.\n    Ok(net + (net * u64::from(rate) + 5_000) / 10_000)\n}\n\n",
    ),
    (
        "diff",
        "@@ -12,7 +12,8 @@ def apply(cart):\r\n-    return round(cart.net * 0.9)\r\n+    cents = Decimal(cart.net) * RATE\r\n+    return int(cents.quantize(ONE))\r\n \r\n",
    ),
    (
        "paths",
        "/srv/shop/releases/current:\n/home/deploy/.cache/pip/wheels/\n/usr/lib/x86_64-linux-gnu/libzstd.so.1 (deleted)\n",
    ),
    (
        "table",
        "| Region | p50 | p99 |\n|:--|--:|--:|\n| eu-west-1 | 12.5 | 480 |\n┌──────┬─────┐\n│ åland │ 3 ½ │\n└──────┴─────┘\n",
    ),
    ("emoji", "✅ shipped 🚀🎉 ⚠️ flaky 👩‍💻🇳🇴 🫠🧑🏽‍🔬\n"),
    (
        "chinese",
        "购物车的折扣计算有误，请先修复失败的测试，然后不要改动公开的接口。舊版本仍須相容。\n",
    ),
    (
        "japanese",
        "割引の計算が間違っています。まず失敗しているテストを直して、公開APIは変更しないでください。\n",
    ),
    (
        "korean",
        "할인 계산이 잘못되었습니다. 실패한 테스트를 먼저 고치고 공개 API는 바꾸지 마세요.\n",
    ),
    (
        "european",
        "Скидка считается неверно. Die Rabattberechnung schlägt fehl. Alennuksen pyöristäminen epäonnistuu. Η έκπτωση είναι λάθος.\n",
    ),
    (
        "other scripts",
        "حساب الخصم غير صحيح. छूट की गणना गलत है। การคำนวณส่วนลดไม่ถูกต้อง ቅናሹ ትክክል አይደለም። Giảm giá bị sai.\n",
    ),
];

pub fn all() -> Vec<(&'static str, String)> {
    let mut rng = Rng::with_seed(7);
    let mut lines = |line: fn(&mut Rng) -> String| (0..12).map(|_| line(&mut rng) + "\n").collect();
    let generated = [
        ("base64", lines(|rng| base64_of(rng, 57))),
        ("long base64", lines(|rng| base64_of(rng, 300))),
        ("hex", lines(|rng| format!("{:032x}", rng.u128(..)))),
        (
            "uuids",
            lines(|rng| uuid::Uuid::from_u128(rng.u128(..)).to_string()),
        ),
        (
            "letters",
            lines(|rng| (0..300).map(|_| rng.lowercase()).collect()),
        ),
        (
            "any character",
            lines(|rng| (0..20).map(|_| rng.char(..)).collect()),
        ),
        ("json", lines(json_line)),
        ("logs", lines(log_line)),
    ];
    let written = WRITTEN.iter().map(|&(kind, text)| (kind, text.repeat(6)));
    written.chain(generated).collect()
}

fn base64_of(rng: &mut Rng, bytes: usize) -> String {
    let bytes: Vec<u8> = (0..bytes).map(|_| rng.u8(..)).collect();
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

fn json_line(rng: &mut Rng) -> String {
    let (id, price) = (rng.u32(..), rng.f32());
    format!(r#"{{"orderId":{id},"lines":[{{"sku":"K-{id:X}","price":{price}}}],"note":null}},"#)
}

fn log_line(rng: &mut Rng) -> String {
    let (second, trace, time) = (rng.u8(10..60), rng.u64(..), rng.u16(..));
    format!("2026-03-01T09:41:{second}Z WARN  [pool-3] trace={trace:x} GET /v2/carts took {time}ms")
}

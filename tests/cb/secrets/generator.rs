//! Made-up secrets in their usual surroundings, and look-alikes that must survive.
//!
//! In a template `‹a36›` is 36 random characters of alphabet `a`, and `§` is the secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;

pub struct Sample {
    pub text: String,
    /// The random parts. Eight characters of one in the output are a leak.
    pub bodies: Vec<String>,
}

const TOKENS: &str = "sk-ant-api03-‹u93›AA sk-ant-oat01-‹u95› sk-proj-‹u120› sk-‹a48› sk-‹h32› AIzaSy‹u33› GOCSPX-‹u28›
    ya29.‹u90› sk-or-v1-‹h64› gsk_‹a52› xai-‹a80› hf_‹w34› r8_‹a37› pplx-‹a48› nvapi-‹u64› csk-‹l48› lsv2_pt_‹h32›_‹h10›
    ghp_‹a36› gho_‹a36› ghs_‹a36› github_pat_‹a22›_‹a59› glpat-‹u20› ATATT3‹u180›=‹C8› npm_‹a36› pypi-AgEIcHlwaS5vcmc‹u70›
    rubygems_‹h48› cio‹a32› oy2‹l43› dckr_pat_‹u27› AKIA‹C16› ASIA‹C16› dop_v1_‹h64› ‹a3›8Q~‹u34› HRKU-AA‹u58› nfp_‹a36›
    sbp_‹h40› sb_secret_‹u31› pscale_tkn_‹u43› dapi‹h32› fm2_‹b100› ‹a14›.atlasv1.‹a67› hvs.‹u90› dp.st.dev.‹a43›
    ops_eyJ‹b200› tskey-auth-‹a12›-‹a32› AGE-SECRET-KEY-1‹C58› sk_live_‹a24› rk_test_‹a99› whsec_‹a32› sq0atp-‹u22›
    shpat_‹h32› xoxb-‹d12›-‹d13›-‹a24› xapp-1-‹C11›-‹d13›-‹h64› https://hooks.slack.com/services/T‹C8›/B‹C10›/‹a24›
    https://discord.com/api/webhooks/‹d18›/‹u68› M‹a25›.‹a6›.‹u38› ‹d10›:AA‹u33› SG.‹u22›.‹u43› SK‹h32› key-‹h32› ‹h32›-us14
    re_‹a8›_‹a24› xkeysib-‹h64›-‹a16› sntrys_‹b120› glsa_‹a32›_‹h8› NRAK-‹C27› lin_api_‹a40› ntn_‹d11›‹a35› figd_‹u40›
    PMAK-‹h24›-‹h34› pat‹a14›.‹h64› eyJ‹u33›.eyJ‹u60›.‹u43› zq_‹a40› acme_live_‹a32› vlt-‹a44› nx_‹h48›";

const AROUND_TOKENS: &[&str] = &[
    "§",
    "Try §, then report.",
    "It is §.",
    "(§)",
    "`§`",
    r#"{"log":"start\n§\nend"}"#,
    "VALUE=§",
    "https://x.test/?q=§&a=1",
];

const PASSWORDS: &str = "‹a15›7 ‹a6›#‹a5›!3 Tr0ub‹l6›4dor ‹l11›9 Winter‹d4›!‹w3› ‹h32› Maple.river‹d3›! #Violet‹d4›$ tiger_dragon‹d4› Tiger%summer‹d3›
    otter_maple_‹d4› Velvet7‹d1›Falcon";
const AROUND_PASSWORDS: &str = r#"DB_PASSWORD=§
export SMTP_PASS='§'
$env:DB_PASSWORD = "§"
ConvertTo-SecureString "§" -AsPlainText -Force
{"user": "app", "password": "§"}
{"body": "{\"password\":\"§\"}"}
db:⏎  password: §⏎  port: 5432
password = "§"
[client]⏎password = §
<password>§</password>
<add key="DbPassword" value="§" />
spring.datasource.password=§
const dbPassword: string = '§';
conn = connect(host="db", passwd="§")
Config { user: "app", password: Some("§") }
Settings(user='app', password='§')
requests.get(url, auth=("app", "§"))
define('DB_PASSWORD', '§');
postgres://app:§@db.internal:5432/app
redis://:§@cache:6379
app:§@tcp(db:3306)/app
Server=db;User Id=sa;Password=§;Encrypt=true
user=app&password=§&next=home
curl -s -u app:§ https://x.test
mysql -u root -p§ app
sshpass -p § ssh app@host
docker login -u app -p § registry.test
echo § | docker login -u app --password-stdin
tool --password § --verbose
redis-cli -h cache -a § ping
CREATE USER app WITH PASSWORD '§';
ALTER USER 'app'@'%' IDENTIFIED BY '§';
machine x.test login app password §
db.internal:5432:app:app:§
ENV DB_PASSWORD §
- name: DB_PASSWORD⏎  value: §
data:⏎  other: §⏎kind: Secret
-    password: old⏎+    password: §
  File "a.py", line 3⏎    login(password="§")⏎ValueError
sqlplus app/§@orcl
jdbc:oracle:thin:app/§@db:1521:orcl
http -a app:§ :8000/me
smbclient //nas/x -U app%§
gh secret set DEPLOY --body "§"
kubectl create secret generic db --from-literal=dsn=§
any-tool -u app -p § upload
net user app § /add
echo § | sudo -S true
echo 'app:§' | chpasswd
htpasswd -b users app §
openssl pkcs12 -passin pass:§
redis-cli AUTH §
BASIC_AUTH=app:§
DB_PASSWORD=ab;name=§
rootpw §
plink -pw § app@host
{:user "app" :password "§"}
db_pass <- "§"
INSERT INTO users (id, name, password) VALUES (1, 'a', 'x'), (2, lower('B, C'), '§');
{&quot;password&quot;:&quot;§&quot;}
<key>Password</key>⏎<string>§</string>
variable "db_password" {⏎  type = string⏎  default = "§"⏎}
form-data; name="password"⏎⏎§
page.getByLabel('Password').fill('§')
smtp.login("app", "§")
getConnection(url, "app", "§")
new PDO('mysql:host=db;dbname=shop', 'shop', '§');
mysqli_connect("localhost", "root", "§", "blog");
Credentials::new("app".to_owned(), "§".to_owned())
pika.PlainCredentials(⏎    'app',⏎    '§',⏎)
store.load(stream, "§".toCharArray());
bcrypt.hash('§', 10)
userEvent.type(passwordInput, '§')
char pass[] = "§";
xfreerdp /v:host /u:app /p:§
signtool sign /f site.pfx /p § app.exe
["redis-cli", "-a", "§", "ping"]
rabbitmqctl change_password app §
etcdctl --user root:§ get /config
username admin privilege 15 secret 0 §
snmp-server community § RO
[mail.test]:587 relay@mail.test:§
$ echo $DB_PASSWORD⏎§
(Pdb) p password⏎'§'
~ master_password = "old" -> "§"
"adminPassword": {⏎  "value": "§"⏎}"#;

const KEYS: &str = "‹a40› ‹h32› ‹u43› ‹b42›== ‹h8›-‹h4›-‹h4›-‹h4›-‹h12›";
const AROUND_KEYS: &str = r#"MISTRAL_API_KEY=§
aws_secret_access_key = §
client_secret: §
{ apiKey: '§' }
Authorization: Bearer §
curl -H "X-Api-Key: §" https://x.test
Cookie: theme=dark; session=§
https://b.test/o?X-Amz-Expires=60&X-Amz-Signature=§
https://a.test/c?sv=2024&sig=§
https://x.test/v1?access_token=§
//registry.test/:_authToken=§
users:⏎- user:⏎    token: §
    client-key-data: §
{"auths": {"r.test": {"auth": "§"}}}
AccountName=a;AccountKey=§;EndpointSuffix=x
deploy --token=§
HASH_SALT=§
AZURE_STORAGE_KEY=‹b60›§
<meta name="api-token" content="§">
vault login §
process.env.JWT_SECRET || '§'
https://f.test/api/run?code=§
https://mainnet.infura.io/v3/§
jwt.encode(payload, "§", algorithm="HS256")
crypto.createHmac('sha256', '§')
std::string apiKey{"§"};
<meta-data android:name="API_KEY" android:value="§"/>
https://maps.test/geo?q=Oslo&key=§
dotnet nuget push app.nupkg -k §
poetry config pypi-token.staging §
echo § | wrangler secret put SIGNING
api_keys:⏎  - §
GET /callback?code=§&state=a
secret_id = "§""#;

const PROSE: &str = "The password is §.
the staging password is `§`, do not share it
I changed the admin password to § yesterday
Log in as app with password §
Use § as the password.
Here is the database password:⏎§
| user | password |⏎|---|---|⏎| app | § |
| Password | § |
log in with admin / §
my password's §
the root pw is §
пароль: §
das Passwort ist §
the password we agreed on yesterday was §
what's the password?⏎§
user is kim and the pass is §
I logged in with § and it worked
login: kim@mail.test / §
§ is the password for both accounts";
const PROSE_KEYS: &str = "use token § for now
My API key is §
the client secret for staging is §.
Here's the token⏎⏎§
sign the requests with §
the key I got from the dashboard is §";

const HARMLESS: &str = r#"commit ‹h40›
Fixed the token refresh in ‹h7›.
request ‹h8›-‹h4›-‹h4›-‹h4›-‹h12› failed
"session_id": "‹h8›-‹h4›-‹h4›-‹h4›-‹h12›"
checksum = "‹h64›"
"integrity": "sha512-‹b86›=="
golang.org/x/oauth2 v0.21.0 h1:‹b43›=
image: app@sha256:‹h64›
tool call toolu_01‹a22› and call_‹a24› in msg_01‹a22›
traceparent: 00-‹h32›-‹h16›-01
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI‹b43› dev@host
-----BEGIN CERTIFICATE-----⏎MIID‹b60›⏎‹b64›⏎-----END CERTIFICATE-----
-----BEGIN PUBLIC KEY-----⏎MIIB‹b60›⏎-----END PUBLIC KEY-----
public_key = "‹b43›="
cache_key: deps-‹h40›
target/debug/deps/secret_store-‹h16›
src/main/java/com/example/auth/PasswordResetTokenServiceImpl.java
tests/test_auth.py::test_password_reset_token_expires_after_24h PASSED
--- PASS: TestOAuth2TokenRefresh (0.01s)
password = os.environ["DB"]
password = request.form.get("password")
const apiKey = process.env.OPENAI_API_KEY;
connect(user=user, password=db_password)
interface Login { token: string; password: string }
pub secret: Option<String>,
token: ${{ secrets.GITHUB_TOKEN }}
DB_PASSWORD=${DB_PASSWORD}
curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" https://x.test
postgres://app:${PGPASSWORD}@db/app
max_tokens=4096, pad_token=eos
password_min_length: 12
PWD=/home/dev/app
private_key_path = "/etc/app/tls/server.key"
API_KEY=<your-api-key>
SECRET_KEY=<generate one>
OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx
password: "********"
The password is hashed with argon2id before it is stored.
The token is invalid, so ask for a new password.
error: password authentication failed for user "app"
if line.startswith("-----BEGIN PRIVATE KEY-----"):
mysql -u root -p app_db
docker run -p 5432:5432 postgres
http://localhost:3000/@scope/pkg
The password is required, and the old password is wrong.
If the password is shorter, reject it.
docker run -u 1000 -p 127.0.0.1:8080:80/tcp app
INSERT INTO users (name, password) VALUES ('build-2024a', ?)
salt = os.urandom(16); SALT_ROUNDS=12
mnemonic = "vaddps"
gh pr create --body "Fixes-2024a"
connect(password=new_pass2)
DEBUG table.LayoutToken: size_account=‹d5› server=x
worker=token trace=‹h12› token=key trace=‹h12›
mysqli_connect($host, $user, $pass, "shop_2024");
createUser("kim1987", password)
os.path.join(self.root, 'project12')
assertEquals("‹h64›", sha256(password))
SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
"NextToken": "‹b60›"
the token fix is ‹h40›
the password for user kim1985 was reset
the key ‹h8›-‹h4›-‹h4›-‹h4›-‹h12› is missing from the map
Cache restored from key: Linux-node-‹h64›
gpg --recv-keys ‹h40›
docker build -t ‹h40› .
docker compose -p shop2024 up
mysql -u root -p shop_2024
chown root:docker2024 /run/app
msbuild /p:Configuration=Release /p:Platform=x64
npm install jquery@3 && grep -e 'Error#404' app.log
pin the action to ‹h40›, and LED_PIN = 1024
const USER_DONT_EXPIRE_PASSWORD: u32 = 0x00000200;"#;

pub struct Generator(pub Rng);

impl Generator {
    fn random(&mut self, alphabet: u8, length: usize) -> String {
        const ALL: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let alphabet = match alphabet {
            b'd' => ALL[..10].to_owned(),
            b'h' => ALL[..16].to_owned(),
            b'l' => ALL[..36].to_owned(),
            b'w' => ALL[10..].to_owned(),
            b'C' => format!("{}234567", &ALL[36..]),
            b'u' => format!("{ALL}-_"),
            b'b' => format!("{ALL}+/"),
            _ => ALL.to_owned(),
        };
        (0..length)
            .map(|_| char::from(self.0.choice(alphabet.bytes()).unwrap()))
            .collect()
    }

    pub fn fill(&mut self, template: &str) -> Sample {
        let template = template.replace('⏎', "\n");
        let mut parts = template.split('‹');
        let mut text = parts.next().unwrap().to_owned();
        let mut bodies = Vec::new();
        for part in parts {
            let (field, rest) = part.split_once('›').unwrap();
            let body = self.random(field.as_bytes()[0], field[1..].parse().unwrap());
            text.extend([&body, rest]);
            bodies.push(body);
        }
        Sample { text, bodies }
    }

    /// Puts one of the values, whole, in each of the places.
    fn placed(&mut self, places: &str, values: &str) -> Vec<Sample> {
        let values: Vec<_> = values.split_whitespace().collect();
        let place = |place: &str| {
            let template = self.0.choice(&values).unwrap();
            let value = self.fill(template).text;
            Sample {
                text: self.fill(place).text.replace('§', &value),
                bodies: vec![value],
            }
        };
        places.lines().map(place).collect()
    }

    pub fn vendor(&mut self) -> Vec<Sample> {
        let place = |token| {
            let around = self.0.choice(AROUND_TOKENS).unwrap();
            self.fill(&around.replace('§', token))
        };
        TOKENS.split_whitespace().map(place).collect()
    }

    pub fn context(&mut self) -> Vec<Sample> {
        let mut samples = self.placed(AROUND_PASSWORDS, PASSWORDS);
        samples.extend(self.placed(AROUND_KEYS, KEYS));
        samples
    }

    pub fn key(&mut self) -> Vec<Sample> {
        let mut samples = Vec::new();
        for label in [
            "RSA PRIVATE KEY",
            "OPENSSH PRIVATE KEY",
            "PGP PRIVATE KEY BLOCK",
        ] {
            let (begin, end) = (
                format!("-----BEGIN {label}-----"),
                format!("-----END {label}-----"),
            );
            let whole = format!("{begin}\n‹b64›\n‹b64›\n‹b64›\n‹b18›==\n{end}");
            let forms = [
                whole.replace('\n', "\\n"),
                whole.replace('\n', "\n    "),
                whole.replace('\n', "\n+"),
                whole.replace('\n', "\\n\" +\n  \""),
                whole.replace('\n', "\nsrc/fixtures/signing.txt:12:"),
                format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n‹b64›\n‹b64›\n‹b20›"),
                format!("‹b30›\n‹b64›\n‹b18›==\n{end}"),
                whole,
            ];
            samples.extend(forms.map(|form| self.fill(&form)));
        }
        samples
    }

    pub fn encoded(&mut self) -> Vec<Sample> {
        let percent = |b: u8| {
            if b.is_ascii_alphanumeric() {
                char::from(b).into()
            } else {
                format!("%{b:02X}")
            }
        };
        let mut samples = Vec::new();
        for template in [
            "ghp_‹a36›",
            "DB_PASSWORD=‹a18›",
            r#"{"api_key":"‹h32›"}"#,
            "pg://app:‹a18›@db/x",
        ] {
            let base64 = STANDARD.encode(self.fill(template).text);
            samples.push(Sample {
                text: format!("blob: {base64}"),
                bodies: vec![base64],
            });
            let Sample { text, bodies } = self.fill(template);
            samples.push(Sample {
                text: format!(
                    "GET /?next={}",
                    text.bytes().map(percent).collect::<String>()
                ),
                bodies,
            });
            samples.push(self.fill(&template.replace('‹', "\\u001b[32m‹")));
            samples.push(self.fill(&format!(
                "\x1b[1m{}\x1b[0m",
                template.replace('‹', "\x1b[31m‹")
            )));
        }
        samples
    }

    pub fn prose(&mut self) -> Vec<Sample> {
        let mut samples = self.placed(PROSE, PASSWORDS);
        samples.extend(self.placed(PROSE_KEYS, KEYS));
        samples
    }

    pub fn harmless(&mut self) -> Vec<Sample> {
        HARMLESS.lines().map(|line| self.fill(line)).collect()
    }
}

impl Sample {
    pub fn leaks_into(&self, output: &str) -> bool {
        self.bodies
            .iter()
            .any(|body| (8..=body.len()).any(|end| output.contains(&body[end - 8..end])))
    }
}

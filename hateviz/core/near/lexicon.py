"""Words that decide whether a small difference changes what a post says. A final * stands for any ending."""

# They deny a text or report it. In scripts without spaces, each character is a word.
STANCE = """
no not never nor neither none nobody nothing nowhere without hardly barely rarely nope nah cannot cant dont
doesnt didnt isnt arent wasnt werent wont wouldnt shouldnt couldnt mustnt neednt havent hasnt hadnt aint
if unless except but whether stop quit only few say says said saying wrote write writes writing written post
posted posting tweeted tell tells told calls called calling claim* quot* think thinks thinking thought
believ* imagine pretend* apparently alleged* supposed* according lie lies lying liar* false* untrue wrong*
myth* fake* hoax* nonsense rubbish bullshit bs debunk* disagree* deny denies denied reject* condemn* report*
flagged racis* sexis* bigot* misogyn* homophob* transphob* xenophob* antisemit* islamophob* nazi* propaganda
offensive unacceptable appall* shame* ashamed yikes wtf sarcas* satire joke* joking kidding jk ironic*
nicht nichts kein* nein nie niemals falsch lüge* sagt* pas jamais non aucun* faux mensonge* dit nunca jamás
nadie nada ningún ninguna falso falsa mentira* dijo dice não nem ninguém disse mai nessun* bugia niet geen
nooit onzin leugen* nigdy nieprawda kłamstwo değil hayır yalan tidak bukan inte ikke
не нет ни никогда ні ложь неправда вранье сказал* δεν όχι μην ψέμα* לא אין שקר
لا ليس ليسوا لم لن ما غير كذب قال نه نیست دروغ नहीं न मत झूठ गलत 안 못 아니* 않* 거짓*
不 没 沒 非 别 別 未 无 無 否 假 错 錯 谎 謊 说 說 嘘 違 言 な ぬ ม่
"""
# They name whom a post is about.
TARGETS = """
woman women man men girl* boy boys female* male males lady ladies wife wives feminis* gay* lesbian* queer*
trans transgender* homosexual* bisexual* straight lgbt* black* white* brown asian* african* arab* latin*
hispanic* mexican* indian* chinese pakistani* european* american* roma gyps* native* jew* zionis* muslim*
moslem* islam* christian* catholic* hindu* sikh* buddhis* atheis* immigra* migra* refugee* foreigner* illegal*
asylum disabled autis* handicap* children kids liberal* leftist* conservative* democrat* republican*
politician* cops police
"""
# They praise or blame, also in everyday posts.
CHARGED = """
love* like likes adore* respect* admire* welcom* support* protect* help* save defend* trust* good great best
better nice kind lovely wonderful beautiful amazing smart equal* safe free more less always hate* hating
hatred dislike* despis* detest* loath* bad worst worse evil vile awful horrible terrible disgust* gross sick
stupid* dumb* ugly dirty trash garbage animal* inferior superior shot hang burn gas die dead death ban banned
attack* hurt nig*
"""
# They abuse or threaten, so that even a short post that holds one is no small talk.
ABUSIVE = """
idiot* moron* filth* scum* vermin rat rats pig pigs ape apes monkey* cockroach* parasit* subhuman* terroris*
criminal* rapist* rape* kill* murder* shoot* exterminat* deport* bitch* whore* slut* cunt* nigger* nigga* fag*
dyke* trann* retard* kike* spic spics chink* paki pakis
"""
# Adding one, or changing one for another, leaves the meaning.
FILLERS = """
a an the this these those all just really very so totally literally actually simply absolutely honestly
seriously truly now today again already too please pls ok okay well oh hey yes yeah yep lol lmao lmfao rofl
haha* smh tbh imo imho fr ngl omg rt via amp bro guys folks
"""
# A sentence cannot end with one of these, so a sign after it is part of the sentence.
UNFINISHED = "a an the is are am was were be being like of than as my your their to and or with love hate"
# Nor can it start with one of these.
VERBS = "is are was were should must will would can have has need needs deserve deserves belong"
# With the fillers, these tell that a text is English, and say little themselves.
COMMON = f"""
{UNFINISHED} {VERBS} i im you he she it its we they me him her us them our his that there what who how when
where why in on at for from by about up out do does did been much thank thanks happy morning everyone
"""
